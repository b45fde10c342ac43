//! Playing one role of a game written in GDL, in which every role moves at every step.

use plygrid_jobs::Load;
use plygrid_search::Seats;
use serde_json::Value;

use super::{Game, Reply};
use crate::failure::Failure;

impl Game {
    /// The role's goal, as a result and as a sentence.
    pub(super) fn play_role(&mut self, role: usize) -> Result<(Value, String), Failure> {
        loop {
            let problem = self.spec().load()?;
            let Some(Seats { roles, moves, goals }) = problem.seats() else {
                return Err(Failure::failed("the game has no roles"));
            };
            if let Some(goals) = goals.transpose().map_err(Failure::BadInput)? {
                self.output.converse(&format!("\n{}", problem.diagram()))?;
                let named = Vec::from_iter(roles.iter().zip(&goals).map(|(role, goal)| format!("{role} {goal}")));
                return Ok((goals.into(), format!("The goals are {}.", named.join(", "))));
            }
            let has_choice = moves[role].len() > 1;
            let own = match has_choice {
                false => moves[role][0].clone(),
                true => {
                    let hint = |game: &Game| Ok(format!("Try {}.", game.choose(&moves)?[role]));
                    match self.ask(&problem.diagram(), &moves[role], hint, |_, text| read(&moves[role], text))? {
                        Reply::Move(name) => name,
                        Reply::Undone => continue,
                        Reply::Quit => return Ok((Value::Null, super::UNFINISHED.into())),
                    }
                }
            };
            let others_choose = (0..roles.len()).any(|other| other != role && moves[other].len() > 1);
            let mut joint =
                if others_choose { self.choose(&moves)? } else { moves.iter().map(|moves| moves[0].clone()).collect() };
            joint[role] = own;
            for other in (0..roles.len()).filter(|&other| other != role && moves[other].len() > 1) {
                self.output.converse(&format!("{} plays {}.", roles[other], joint[other]))?;
            }
            self.moves.push((format!("[{}]", joint.join(" ")), has_choice));
            if self.moves.iter().rev().take_while(|(_, is_persons)| !is_persons).count() > MOST_UNWATCHED_MOVES {
                return Err(Failure::Failed(format!(
                    "the game has gone on for {MOST_UNWATCHED_MOVES} moves without you"
                )));
            }
        }
    }

    /// A move for each role, drawn from its strategy, or at random if the game is not solved in time.
    fn choose(&self, moves: &[Vec<String>]) -> Result<Vec<String>, Failure> {
        let job = self.session.solve(self.spec(), &())?;
        let report: Value =
            job.evaluation.and_then(|found| serde_json::from_str(&found.report).ok()).unwrap_or_default();
        let draw = |(role, legal): (usize, &Vec<String>)| {
            let mut left = f64::from(getrandom::u32().map_err(Failure::failed)?) / (f64::from(u32::MAX) + 1.0);
            let strategy = report["strategies"].get(role);
            let drawn = legal.iter().find(|&name| {
                left -= strategy.map_or(1.0 / legal.len() as f64, |chances| chances[name].as_f64().unwrap_or(0.0));
                left < 0.0
            });
            Ok(drawn.unwrap_or(&legal[0]).clone())
        };
        moves.iter().enumerate().map(draw).collect()
    }
}

const MOST_UNWATCHED_MOVES: usize = 1000;

/// A move may be typed without its outer brackets.
fn read(legal: &[String], text: &str) -> Result<String, Failure> {
    let words =
        |text: &str| Vec::from_iter(text.to_lowercase().replace(['(', ')'], " ").split_whitespace().map(String::from));
    let named =
        legal.iter().find(|name| *name == text).or_else(|| legal.iter().find(|name| words(name) == words(text)));
    let refusal = || Failure::BadInput(format!("That is not among your {} moves, such as {}.", legal.len(), legal[0]));
    named.cloned().ok_or_else(refusal)
}
