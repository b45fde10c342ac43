//! The games that a form leads to. Each is simpler than the form, so an argument that uses only those has no circle.

use plygrid_cgt::{Simple, Value};
use plygrid_rulesets::Position;
use smallvec::smallvec;

use super::{Form, Sums};
use crate::grounds::Ground;

/// A component's place in its form, and what it becomes.
#[derive(Clone, Copy)]
pub(crate) enum Move {
    Large(usize, Position),
    Small(usize, Value),
    Simple(Simple),
}

/// Makes two games of a form: one large component plus a simple game, and all the rest less that game. A player who
/// wins each of them moving second wins their sum so, by answering in the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Split {
    /// Of the component.
    pub place: usize,
    /// For the player.
    pub beside: Simple,
}

impl Sums {
    /// A stored proof names a move by its place here.
    pub(crate) fn moves(&mut self, form: &Form) -> Vec<Move> {
        let mover = if form.is_to_move { form.player } else { form.player.opponent() };
        let mut moves = Vec::with_capacity(48);
        for (place, (rules, position)) in form.large.iter().enumerate() {
            self.options.clear();
            self.contest.rulesets()[*rules].options(position, mover, &mut self.options);
            moves.extend(self.options.iter().map(|&option| Move::Large(place, option)));
        }
        for (place, &value) in form.small.iter().enumerate() {
            let options =
                if form.is_to_move { self.values.left_options(value) } else { self.values.right_options(value) };
            moves.extend(options.iter().map(|&option| Move::Small(place, option)));
        }
        let for_mover = |simple: Simple| if form.is_to_move { simple } else { -simple };
        moves.extend(for_mover(form.simple).left_options().map(for_mover).map(Move::Simple));
        moves
    }

    pub(crate) fn play(&mut self, form: &Form, played: Move) -> Form {
        let mut next = Form { is_to_move: !form.is_to_move, ..form.clone() };
        match played {
            Move::Large(place, option) => {
                let (rules, _) = next.large.swap_remove(place);
                self.add(&mut next, (rules, option));
            }
            Move::Small(place, option) => {
                next.small.swap_remove(place);
                self.add_value(&mut next, option);
            }
            Move::Simple(option) => next.simple = option,
        }
        self.put_in_order(&mut next);
        next
    }

    /// `None` unless the component is there, and has another beside it.
    pub(crate) fn halves(&mut self, form: &Form, Split { place, beside }: Split) -> Option<[Form; 2]> {
        if place >= form.large.len() || form.large.len() + form.small.len() < 2 {
            return None;
        }
        self.support.rest_on(Ground::Splits);
        let mut rest = Form { simple: form.simple + -beside, ..form.clone() };
        let large = smallvec![rest.large.remove(place)];
        Some([Form { large, simple: beside, ..Form::empty(form.player, form.is_to_move) }, rest])
    }
}
