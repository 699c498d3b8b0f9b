//! Whether a call can break a `Before` rule. This mirrors `wf-engine`'s `run/rules.rs`.

use wf_lang::{Arguments, Before, Expr, Given, Name, Party, Type};

use super::step::{Move, Scope, Stepper};
use super::translate::{Partial, translate};
use super::world::Cell;
use crate::logic::Term;

/// A call that, as far as can be told, may break a condition.
pub(super) struct Breach {
    pub(super) condition: (Name, Name),
    /// The facts that make it so, on top of those of the world that was stepped.
    pub(super) assumed: Vec<Term>,
    /// The names under `given` that it needs and that have no value on the way here.
    pub(super) unbound: Vec<Name>,
}

type Names = Vec<(Name, Partial)>;

impl Stepper<'_> {
    /// Notes each breach. A single path goes on only where there is none, as the engine does.
    ///
    /// `subject` is a call's arguments or a new value, and whether there is one. `history` stands in for a list of earlier calls.
    pub(super) fn test_rules(
        &mut self,
        mut way: Move,
        target: &Name,
        (subject, is_made): (Term, Term),
        history: Option<(Name, Term)>,
    ) -> Option<Move> {
        let mut kept = Vec::new();
        for rule in self.workflow.rules.on(target) {
            let known = [(rule.trigger.subject().into(), subject)].into_iter().chain(history.clone());
            let names = self.givens(&mut way, rule, known.map(|(name, term)| (name, term.into())).collect());
            for condition in &rule.holds {
                let test = self.in_rule(&mut way, &condition.test, &names, &Type::Bool);
                let holds = self.logic.and([test.defined, test.value]);
                let is_broken = [is_made, self.logic.not(holds)];
                let is_broken = self.logic.and(is_broken);
                if way.world.allows(&mut self.logic, is_broken) {
                    let is_unbound = |name: &Name| names.iter().any(|it| it.0 == *name && it.1.defined == Term::FALSE);
                    self.breaches.push(Breach {
                        condition: (target.clone(), condition.name.clone()),
                        assumed: way.assumed.iter().copied().chain([is_broken]).collect(),
                        unbound: condition.test.names().into_iter().filter(is_unbound).collect(),
                    });
                    kept.push(self.logic.implies(is_made, holds));
                }
            }
        }
        let is_allowed = if self.scope == Scope::OnePath { self.logic.and(kept) } else { Term::TRUE };
        self.given(way, is_allowed)
    }

    /// An expression that is too large to follow may come to anything, or to nothing.
    fn in_rule(&mut self, way: &mut Move, expr: &Expr, names: &Names, ty: &Type) -> Partial {
        let shared = expr.names().into_iter().filter_map(|name| Some((name.clone(), self.shared(way, &name)?.into())));
        let mut names: Names = shared.chain(names.iter().cloned()).collect();
        match translate(&mut self.logic, expr, &mut names) {
            Some(Partial { value, defined }) => {
                Partial { value: self.spelt_out(way, value), defined: self.spelt_out(way, defined) }
            }
            None => Partial { value: self.fresh(ty), defined: self.fresh(&Type::Bool) },
        }
    }

    fn givens(&mut self, way: &mut Move, rule: &Before, mut names: Names) -> Names {
        for (name, given) in &rule.given {
            let value = match given {
                Given::Read { tool, args } => {
                    self.named_args(way, tool, args, &names).and_then(|wanted| self.latest_read(way, tool, &wanted))
                }
                Given::EachRead { tool, list } => {
                    let wanted = [self.in_rule(way, list, &names, &Type::List(Type::Unknown.into()))];
                    self.workflow.rules.each_read(tool).and_then(|name| self.latest_read(way, &name, &wanted))
                }
                Given::Answer(slot) => way.world.get(&Cell::Answer(slot.clone())).map(Partial::from),
                Given::Consent(party) => {
                    let role = if let Party::Role(role) = party { Some(role.clone()) } else { None };
                    let agreed = self.spot().map(|spot| Cell::Agreed(way.world.depth(), spot.state, role));
                    agreed.and_then(|cell| way.world.get(&cell)).map(Partial::from)
                }
                Given::Value(value) => Some(self.in_rule(way, value, &names, &Type::Unknown)),
            };
            let value = value.unwrap_or_else(|| Partial { value: self.fresh(&Type::Unknown), defined: Term::FALSE });
            names.push((name.clone(), value));
        }
        names
    }

    fn named_args(&mut self, way: &mut Move, tool: &Name, args: &Arguments, names: &Names) -> Option<Vec<Partial>> {
        let params = &self.workflow.tools.get(tool)?.params;
        let argument = |(name, param): (&Name, &wf_lang::Declared)| match args.values.iter().find(|it| it.0 == *name) {
            Some((_, value)) => self.in_rule(way, value, names, &param.ty),
            None => Term::NONE.into(),
        };
        Some(params.iter().map(argument).collect())
    }

    fn latest_read(&mut self, way: &mut Move, tool: &Name, wanted: &[Partial]) -> Option<Partial> {
        let mut latest: Option<Partial> = None;
        for read in way.world.reads.get(tool)? {
            let alike: Vec<Term> = wanted.iter().zip(&read.args).map(|(a, b)| self.logic.equal(a.value, *b)).collect();
            let is_it = self.logic.and(alike);
            // It is usually known, and then the rule is about one read and not a choice among several.
            let is_other = self.logic.not(is_it);
            let is_it = if way.world.allows(&mut self.logic, is_other) { is_it } else { Term::TRUE };
            let older = latest.unwrap_or(Partial { value: read.result, defined: Term::FALSE });
            let value = self.logic.choose(is_it, read.result, older.value);
            latest = Some(Partial { value, defined: self.logic.or([is_it, older.defined]) });
        }
        let defined = self.logic.and(wanted.iter().map(|it| it.defined).chain([latest?.defined]));
        Some(Partial { defined, ..latest? })
    }
}
