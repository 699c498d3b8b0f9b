//! `Call`. A tool may give any value of its type, refuse, or fail.

use wf_lang::{Arguments, Call, Declared, Exit, Function, Iteration, Name, Op, Type, calls_name};

use super::step::{Move, Needs, Scope, Stepper};
use super::world::Cell;
use crate::logic::{Head, Term};

impl Stepper<'_> {
    /// A record of the arguments, or with `each` a list of such records.
    pub(super) fn arguments<'p>(
        &mut self,
        mut way: Move,
        args: &Arguments,
        params: impl Iterator<Item = (&'p Name, &'p Declared)> + Clone,
    ) -> Option<(Move, Term)> {
        let Arguments { each, values } = args;
        let list = each.as_ref().map(|list| self.eval(&mut way, list, &Type::List(Type::Unknown.into())));
        let element = list.map(|list| self.logic.placeholder(list));
        let (mut fields, mut bounds) = (Vec::new(), Vec::new());
        for (name, param) in params.clone() {
            let given = values.iter().find(|it| it.0 == *name);
            let value = match given.map_or(Some(Term::NONE), |it| self.eval_with(&mut way, &it.1, element)) {
                Some(value) => value,
                // One symbol could not stand for the values of all the elements.
                None if list.is_some() => return Some((way, self.fresh(&Type::List(Type::Unknown.into())))),
                None => self.fresh(&param.ty),
            };
            if *self.logic.ty(value) != param.ty {
                bounds.push(self.logic.within_bounds(value, &param.ty));
            }
            fields.push((name.clone(), value));
        }
        let (mut all, mut fit) = (self.logic.record(fields), self.logic.and(bounds));
        if let Some((list, element)) = list.zip(element) {
            all = self.logic.over(Iteration::Map, list, element, all);
            fit = self.logic.over(Iteration::All, list, element, fit);
        }
        let all = self.spelt_out(&mut way, all);
        Some((self.given(way, fit)?, all))
    }

    /// Any one of the records in a list that [`arguments`](Self::arguments) gave, and that it is one.
    pub(super) fn one_of(&mut self, list: Term) -> (Term, Term) {
        if let (Some(_), Head::List, [only]) = (self.list_length, self.logic.head(list), &*self.logic.args(list)) {
            return (*only, Term::TRUE);
        }
        let is_mapped = matches!(self.logic.head(list), Head::Over(Iteration::Map, _));
        let source = if is_mapped { self.logic.args(list)[0] } else { list };
        let element = self.fresh(&crate::logic::element_of(self.logic.ty(source)));
        let is_element = self.logic.contains(source, element);
        (if is_mapped { self.logic.open(list, element) } else { element }, is_element)
    }

    /// One field of each of those records, if it is known.
    fn column(&mut self, list: Term, name: &Name) -> Option<Term> {
        let (source, is_mapped) = match self.logic.head(list) {
            Head::Over(Iteration::Map, _) => (self.logic.args(list)[0], true),
            Head::List => (list, false),
            _ => return None,
        };
        let element = self.logic.placeholder(source);
        let record = if is_mapped { self.logic.open(list, element) } else { element };
        let value = self.logic.field(record, name);
        Some(self.logic.over(Iteration::Map, source, element, value))
    }

    pub(super) fn call(&mut self, way: Move, call: &Call) {
        let Call { tool, args: given, into, undo, amounts: _, next: _, refused: _, failed: _ } = call;
        let (Some(tool), Some(spot)) = (self.workflow.tools.get(tool), self.spot()) else { return };
        let Some((way, args)) = self.arguments(way, given, tool.params.iter()) else { return };
        let is_each = given.each.is_some();
        let remembered = self.workflow.remembered.get_key_value(&calls_name(&tool.name));
        let has_rules = self.workflow.rules.on(&tool.name).next().is_some();
        let subject = if is_each && has_rules { self.one_of(args) } else { (args, Term::TRUE) };
        // For one of a list of calls, any of the others may be among the earlier ones.
        let history = remembered.filter(|_| is_each).map(|(name, ty)| (name.clone(), self.fresh(ty)));
        let Some(mut way) = self.test_rules(way, &tool.name, subject, history) else { return };
        self.forget_today(&mut way);
        if let Some(write) = &tool.write {
            let depth = way.world.depth();
            way.world
                .cells
                .retain(|cell, _| !matches!(cell, Cell::Agreed(at, call, _) if (*at, *call) == (depth, spot.state)));
            way.world.reads.retain(|read, _| !write.makes_stale(read));
            self.raise_barrier(&mut way);
        } else if is_each {
            way.world.reads.remove(&tool.name);
        }
        let is_none_made = if is_each { self.logic.is_empty(args) } else { Term::FALSE };
        let is_any_made = self.logic.not(is_none_made);
        let stopped = self.given(way.clone(), is_any_made);
        [Exit::Refused, Exit::Failed].into_iter().for_each(|exit| self.take(stopped.clone(), exit));

        let ty = tool.returns.as_ref().map_or(Type::Optional(Type::Never.into()), |returns| returns.ty.clone());
        let result = if is_each && self.list_length.is_some() && *self.logic.head(args) == Head::List {
            let results: Vec<Term> = self.logic.args(args).iter().map(|_| self.supplied(&ty)).collect();
            self.logic.list(&results)
        } else {
            self.supplied(&if is_each { Type::List(ty.into()) } else { ty })
        };
        way.needs = if is_each { Needs::Results(result) } else { Needs::Result(result) };
        if is_each {
            let [results, calls] = [result, args].map(|list| self.logic.call(Function::Len, &[list]));
            let is_one_each = self.logic.equal(results, calls);
            self.suppose(&mut way, is_one_each);
            if let Some(name) = self.workflow.rules.each_read(&tool.name) {
                match tool.only_param().map_or(Some(args), |param| self.column(args, param)) {
                    Some(values) => way.world.note_read(&name, vec![values], result),
                    None => _ = way.world.reads.remove(&name),
                }
            }
        } else if self.workflow.rules.names_read(&tool.name) {
            let args = tool.params.keys().map(|name| self.logic.field(args, name)).collect();
            way.world.note_read(&tool.name, args, result);
        }
        if let (Scope::OnePath, Some((name, ty))) = (self.scope, remembered) {
            let cell = Cell::Session(name.clone());
            let (earlier, made) = (
                self.known_or_fresh(&mut way, cell.clone(), ty),
                if is_each { args } else { self.logic.list(&[args]) },
            );
            way.world.set(cell, self.logic.op(Op::Add, earlier, made));
        }
        let mut done = match into {
            Some(name) => self.store(way, name, result, tool.write.is_some()),
            None => Some(way),
        };
        if let (Scope::OnePath, Some((flow, args))) = (self.scope, undo) {
            let params = self.workflow.flows.get(flow).into_iter().flat_map(|flow| &flow.params);
            done = done.and_then(|way| self.arguments(way, args, params)).map(|(mut way, args)| {
                way.world.cells.retain(|cell, _| !matches!(cell, Cell::Undo(_)));
                way.world.set(Cell::Undo(flow.clone()), args);
                way
            });
        }
        self.take(done, Exit::Next);
    }
}
