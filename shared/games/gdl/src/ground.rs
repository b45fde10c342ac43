//! Finds every fact and move that could ever occur, and the rule instances that relate them.

use plygrid_memory::{Claim, Shortage};

use crate::description::Rules;
use crate::engine::{Budget, Engine, Instances, TableId};
use crate::error::Overrun;
use crate::graph;
use crate::program::{Level, Program};
use crate::project::project;
use crate::symbols::{DOES, GOAL, INIT, LEGAL, NEXT, Symbol, TERMINAL, TRUE};
use crate::terms::{HOLE, Term, Terms};

/// Vectors double, and building the circuit takes more, so the peak is a few times these bytes.
const BUDGET: Budget = Budget { work: 150_000_000, bytes: 96 << 20 };
const PEAK_FACTOR: usize = 3;

/// A game without variables.
pub(crate) struct Ground {
    program: Program,
    pub(crate) terms: Terms,
    pub(crate) atoms: Atoms,
    /// The atoms that matter, grouped where they depend on each other, each group after those it uses.
    pub(crate) components: Vec<Vec<Term>>,
    /// Each head with the range of its body in `literals`, sorted.
    instances: Vec<(Term, u32, u32)>,
    /// By atom: where its instances start.
    first_instance: Vec<u32>,
    literals: Vec<u32>,
    /// The engine's estimate when it was done.
    pub(crate) bytes: usize,
    _claim: Claim,
}

/// The atoms of the keywords. Each list is in the order of their spellings.
pub(crate) struct Atoms {
    /// The atoms of `true`, each with its atom of `next` if that can hold.
    pub(crate) facts: Vec<(Term, Option<Term>)>,
    /// By role: the atoms of `does`, each with its atom of `legal`.
    pub(crate) moves: Vec<Vec<(Term, Term)>>,
    /// By role.
    pub(crate) goals: Vec<Vec<Term>>,
    pub(crate) terminal: Option<Term>,
    /// The answers that matter, until the components are made from them.
    roots: Vec<Term>,
}

impl Ground {
    /// Grounds the keywords, all of the `extra` relations, and whatever those use. Every process meets the same
    /// overrun, and only some a shortage.
    pub(crate) fn new(rules: &Rules, extra: &[Symbol]) -> Result<Result<Ground, Overrun>, Shortage> {
        let program = project(&rules.program);
        let mut engine = Engine::new(&program, BUDGET);
        engine.instances = Some(Instances::default());
        let mut atoms = match find_atoms(&mut engine, &program, rules, extra) {
            Ok(atoms) => atoms,
            Err(overrun) => return engine.shortage.map_or(Ok(Err(overrun)), Err),
        };
        let (bytes, mut claim) = (engine.bytes(), Claim::default());
        let (terms, Instances { heads, literals }) = engine.into_record();
        claim.cover(PEAK_FACTOR * bytes)?;

        let starts = std::iter::once(0).chain(heads.iter().map(|head| head.1));
        let mut instances: Vec<_> = heads.iter().zip(starts).map(|(&(head, end), start)| (head, start, end)).collect();
        instances.sort_unstable();
        let mut first_instance = vec![0; terms.len() + 1];
        instances.iter().for_each(|instance| first_instance[instance.0 as usize + 1] += 1);
        (1..first_instance.len()).for_each(|atom| first_instance[atom] += first_instance[atom - 1]);
        let (roots, components) = (std::mem::take(&mut atoms.roots), Vec::new());
        let mut ground =
            Ground { program, terms, atoms, components, instances, first_instance, literals, bytes, _claim: claim };
        let uses = |atom| ground.bodies(atom).flatten().map(|literal| literal / 2);
        ground.components = graph::components(ground.terms.len(), roots, uses);
        Ok(Ok(ground))
    }

    /// The ways to derive an atom. A literal is twice its atom, plus one if negated.
    pub(crate) fn bodies(&self, atom: Term) -> impl Iterator<Item = &[u32]> {
        let range = self.first_instance[atom as usize] as usize..self.first_instance[atom as usize + 1] as usize;
        self.instances[range].iter().map(|&(_, start, end)| &self.literals[start as usize..end as usize])
    }

    /// Whether an atom of the components holds in every state. The only static ones there are answers.
    pub(crate) fn always_holds(&self, atom: Term) -> bool {
        let relation = self.program.relation(self.terms.symbol(atom));
        relation.level == Level::Static || relation.facts.binary_search(&atom).is_ok()
    }

    /// Whether some atom depends on its own negation.
    pub(crate) fn has_paradox(&self) -> bool {
        let component = graph::membership(self.terms.len(), &self.components);
        self.components.iter().flatten().any(|&atom| {
            let loops_back = |literal: &u32| component[*literal as usize / 2] == component[atom as usize];
            self.bodies(atom).flatten().filter(|&literal| literal % 2 == 1).any(loops_back)
        })
    }
}

fn find_atoms(engine: &mut Engine, program: &Program, rules: &Rules, extra: &[Symbol]) -> Result<Atoms, Overrun> {
    let mut demand = |relation, args: &[Term]| {
        let question = engine.terms.make(relation, args)?;
        Ok::<_, Overrun>(engine.demand(program, question))
    };
    let (init, next, terminal) = (demand(INIT, &[HOLE])?, demand(NEXT, &[HOLE])?, demand(TERMINAL, &[])?);
    let legal: Vec<_> = rules.roles.iter().map(|&role| demand(LEGAL, &[role, HOLE])).collect::<Result<_, _>>()?;
    let goals: Vec<_> = rules.roles.iter().map(|&role| demand(GOAL, &[role, HOLE])).collect::<Result<_, _>>()?;
    let mut roots = [&[next, terminal], &legal[..], &goals].concat();
    for &relation in extra {
        // An invented relation has no symbol, but any cycle through it also passes through its parent.
        if let Some(arity) = rules.symbols.arity(relation) {
            roots.push(demand(relation, &vec![HOLE; arity])?);
        }
    }
    let feeds = [(init, TRUE), (next, TRUE)].into_iter().chain(legal.iter().map(|&table| (table, DOES)));
    saturate(engine, program, &feeds.collect::<Vec<_>>())?;

    let mut facts = renamed(engine, next, TRUE)?.into_iter().map(|(fact, next)| (fact, Some(next))).collect::<Vec<_>>();
    facts.extend(renamed(engine, init, TRUE)?.into_iter().map(|(fact, _)| (fact, None)));
    facts.sort_by(|left, right| engine.terms.compare(left.0, right.0));
    facts.dedup_by_key(|fact| fact.0);
    let moves = legal.iter().map(|&table| renamed(engine, table, DOES)).collect::<Result<_, _>>()?;
    let goals = goals.iter().map(|&table| engine.answers(table).to_vec()).collect();
    let terminal = engine.answers(terminal).first().copied();
    let roots: Vec<Term> = roots.iter().flat_map(|&table| engine.answers(table)).copied().collect();
    Ok(Atoms { facts, moves, goals, terminal, roots })
}

/// Feeds the answers of each table back as atoms of `true` or `does`, until nothing new appears.
fn saturate(engine: &mut Engine, program: &Program, feeds: &[(TableId, Symbol)]) -> Result<(), Overrun> {
    let mut fed = vec![0; feeds.len()];
    loop {
        engine.drain(program, 0)?;
        let mut grew = false;
        for (&(table, relation), fed) in feeds.iter().zip(&mut fed) {
            while let Some(&answer) = engine.answers(table).get(*fed) {
                let atom = engine.terms.rename(answer, relation)?;
                engine.admit(program, atom)?;
                *fed += 1;
                grew = true;
            }
        }
        if !grew {
            return Ok(());
        }
    }
}

/// Each answer as an atom of another relation, with the answer itself, sorted.
fn renamed(engine: &mut Engine, table: TableId, relation: Symbol) -> Result<Vec<(Term, Term)>, Overrun> {
    let mut answers = engine.answers(table).to_vec();
    answers.sort_by(|&left, &right| engine.terms.compare(left, right));
    answers.into_iter().map(|answer| Ok((engine.terms.rename(answer, relation)?, answer))).collect()
}
