//! A match's result as JSON and as text.

use plygrid_play::{Effort, Estimate, Sprt, Standing, Termination, Terms};
use serde_json::{Value, json};

use crate::output::short_count;

pub(super) struct Summary {
    pub(super) standing: Standing,
    /// Ours, and then the opponent's.
    pub(super) names: [String; 2],
    pub(super) sprt: Option<Sprt>,
    pub(super) terms: Terms,
    pub(super) is_simulated: bool,
}

impl Summary {
    pub(super) fn verdict(&self) -> Option<bool> {
        self.sprt?.verdict(&self.standing)
    }

    /// A player's crashes, illegal moves and time losses.
    fn faults(&self, player: usize) -> [u64; 3] {
        [Termination::Crash, Termination::IllegalMove, Termination::TimeLoss]
            .map(|kind| self.standing.losses[player].get(&kind).copied().unwrap_or(0))
    }

    /// A player's seconds a move, and its mean depth where it had a choice and says so.
    fn means(&self, player: usize) -> (f64, Option<f64>) {
        let Effort { moves, seconds, choices, depths, .. } = self.standing.efforts[player];
        (seconds / moves.max(1) as f64, (depths > 0).then(|| depths as f64 / choices as f64))
    }

    fn side_json(&self, player: usize) -> Value {
        let ([crashes, illegal_moves, time_losses], effort) = (self.faults(player), self.standing.efforts[player]);
        let ((seconds_per_move, mean_depth), limits) = (self.means(player), self.terms.limits[player]);
        json!({
            "name": self.names[player],
            "crashes": crashes,
            "illegal_moves": illegal_moves,
            "time_losses": time_losses,
            "clock_seconds": limits.clock.map(|clock| clock.left.as_secs_f64()),
            "moves": effort.moves,
            "seconds": effort.seconds,
            "seconds_per_move": seconds_per_move,
            "nodes": effort.nodes,
            "mean_depth": mean_depth,
        })
    }

    /// An infinite difference in Elo is `null`.
    pub(super) fn json(&self, is_interrupted: bool) -> Value {
        let (standing, [crashes, illegal_moves, time_losses]) = (&self.standing, self.faults(0));
        let [losses, draws, wins] = standing.games;
        let sprt = self.sprt.map(|sprt| {
            let accepted = self.verdict().map(|is_high| if is_high { "high" } else { "low" });
            json!({ "low": sprt.low, "high": sprt.high, "llr": sprt.ratio(standing), "bound": Sprt::bound(), "accepted": accepted })
        });
        let mut json = json!({
            "mode": if self.is_simulated { "sim" } else { "real" },
            "games": wins + draws + losses + standing.unknown,
            "wins": wins,
            "draws": draws,
            "losses": losses,
            "unknown": standing.unknown,
            "crashes": crashes,
            "illegal_moves": illegal_moves,
            "time_losses": time_losses,
            "pairs": standing.pairs,
            "sprt": sprt,
            "terminations": standing.terminations,
            "plygrid": self.side_json(0),
            "opponent": self.side_json(1),
            "interrupted": is_interrupted,
        });
        for (name, estimate, unit) in [("score_percent", standing.score(), 100.0), ("elo", standing.elo(), 1.0)] {
            json[name] = json!(estimate.map(|estimate| unit * estimate.value));
            json[format!("{name}_low")] = json!(estimate.map(|estimate| unit * estimate.low));
            json[format!("{name}_high")] = json!(estimate.map(|estimate| unit * estimate.high));
        }
        json
    }

    pub(super) fn brief(&self) -> String {
        let [losses, draws, wins] = self.standing.games;
        let ratio = self.sprt.map(|sprt| format!(", LLR {:+.2} of ±{:.2}", sprt.ratio(&self.standing), Sprt::bound()));
        let unknown = match self.standing.unknown {
            0 => String::new(),
            games => format!(", {games} with no result after an unfounded claim"),
        };
        format!("{wins} won, {draws} drawn, {losses} lost{unknown}{}", ratio.unwrap_or_default())
    }

    pub(super) fn text(&self) -> String {
        let label = if self.is_simulated { ", simulated" } else { "" };
        let mut text = format!("{} against {}{label}\n\n", self.names[0], self.names[1]);
        let mut row = |label: &str, value: String| text += &format!("{label:<11}{value}\n");
        row("Games", self.brief());
        if let Some((Estimate { value, low, high }, elo)) = self.standing.score().zip(self.standing.elo()) {
            row("Score", format!("{:.1}% (95%: {:.1} to {:.1})", 100.0 * value, 100.0 * low, 100.0 * high));
            row("Elo", format!("{:+.0} (95%: {:+.0} to {:+.0})", elo.value, elo.low, elo.high));
            row("Pairs", format!("{:?}, from two losses to two wins", self.standing.pairs));
            let endings = self.standing.terminations.iter().map(|(kind, games)| format!("{games} {}", kind.name()));
            row("Endings", Vec::from_iter(endings).join(", "));
        }
        if let Some(Sprt { low, high }) = self.sprt {
            let chosen = self.verdict().map(|is_high| if is_high { (high, low) } else { (low, high) });
            row(
                "SPRT",
                chosen.map_or("undecided".into(), |(this, not)| format!("{this:+} Elo is accepted over {not:+}")),
            );
        }
        for (player, label) in ["plygrid", "Opponent"].into_iter().enumerate() {
            let ([crashes, illegal, late], effort) = (self.faults(player), self.standing.efforts[player]);
            let (each, depth) = self.means(player);
            let search = depth.map(|depth| format!(", depth {depth:.1}, {} nodes", short_count(effort.nodes as f64)));
            row(label, format!("{:.1} s, {:.1} ms a move{}", effort.seconds, 1e3 * each, search.unwrap_or_default()));
            row("", format!("crashes {crashes}, illegal moves {illegal}, time losses {late}"));
        }
        text
    }
}
