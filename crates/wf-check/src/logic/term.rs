//! Terms. Each is stored once, so two are alike exactly when their handles are equal.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use wf_lang::{Currency, Function, Iteration, Name, Op, Type, Value, Zone};

use super::numbers::Unit;
use super::solve::Solution;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Term(u32);

impl Term {
    pub(crate) const TRUE: Term = Term(0);
    pub(crate) const FALSE: Term = Term(1);
    pub(crate) const NONE: Term = Term(2);

    pub(crate) fn truth(truth: bool) -> Term {
        if truth { Term::TRUE } else { Term::FALSE }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Head {
    /// Never a list or a record.
    Constant(Value),
    /// Any value of its type.
    Symbol(usize),
    /// The element in the body of the `Over` with this number. The second number tells types apart.
    Bound(u32, usize),
    Not,
    And,
    If,
    Equal,
    AtMost,
    Field(Name),
    Index,
    Record(Rc<[Name]>),
    List,
    /// Each argument times its factor, plus a constant.
    Sum(Unit, Rc<[i128]>, i128),
    Op(Op),
    Call(Function),
    /// Of a list and a body. Its number is above that of every `Over` in the body. `any` is written with `all`.
    Over(Iteration, u32),
    /// An element for which its argument, an `all`, fails, if there is one.
    Witness,
}

struct Node {
    head: Head,
    args: Rc<[Term]>,
    ty: Type,
    /// Sorted.
    symbols: Rc<[Term]>,
    /// As a tree, which is what bounds every walk over it.
    size: u32,
    depth: u32,
    /// The highest number of an `Over` in it.
    height: u32,
    /// Bit `n` is set if it holds an element of `Over` number `n` that it does not bind itself.
    loose: u128,
}

pub(crate) struct Logic {
    pub(crate) currency: Currency,
    pub(crate) zone: Zone,
    nodes: Vec<Node>,
    known: FxHashMap<(Head, Rc<[Term]>), Term>,
    bound_types: Vec<Type>,
    pub(super) solved: FxHashMap<Vec<Term>, Solution>,
    /// Counted, and not timed, so that a verdict is the same on every machine.
    work: u64,
    limit: u64,
}

impl Logic {
    pub(crate) fn new(currency: Currency, zone: Zone) -> Self {
        let (known, solved) = Default::default();
        let mut logic =
            Self { currency, zone, nodes: vec![], known, bound_types: vec![], solved, work: 0, limit: u64::MAX };
        [Value::Bool(true), Value::Bool(false), Value::None].iter().for_each(|value| _ = logic.constant(value));
        logic
    }

    pub(crate) fn work(&self) -> u64 {
        self.work
    }

    /// Allows this much more work.
    pub(crate) fn allow(&mut self, work: u64) {
        self.limit = self.work + work;
    }

    /// Once this is true, terms are left half rewritten so that all work ends quickly. Nothing may be concluded from them.
    pub(crate) fn is_spent(&self) -> bool {
        self.work > self.limit
    }

    pub(crate) fn spend(&mut self, work: usize) {
        self.work += work as u64;
    }

    fn node(&self, term: Term) -> &Node {
        &self.nodes[term.0 as usize]
    }

    pub(crate) fn head(&self, term: Term) -> &Head {
        &self.node(term).head
    }

    pub(crate) fn args(&self, term: Term) -> Rc<[Term]> {
        self.node(term).args.clone()
    }

    pub(crate) fn ty(&self, term: Term) -> &Type {
        &self.node(term).ty
    }

    pub(crate) fn symbols(&self, term: Term) -> &[Term] {
        &self.node(term).symbols
    }

    /// Beyond this, a term is given up for a symbol.
    pub(crate) fn is_unwieldy(&self, term: Term) -> bool {
        self.node(term).size > 4_000 || self.node(term).depth > 80
    }

    /// Its parts are shared, so a constant can be far larger than the work that made it.
    pub(super) fn is_huge(&self, term: Term) -> bool {
        self.node(term).size > 100_000
    }

    pub(super) fn is_closed(&self, term: Term) -> bool {
        self.node(term).loose == 0
    }

    /// The term as it stands. The other constructors simplify.
    pub(super) fn make(&mut self, head: Head, args: &[Term], ty: impl FnOnce(&Self) -> Type) -> Term {
        self.spend(1 + args.len());
        let key = (head, Rc::<[Term]>::from(args));
        if let Some(term) = self.known.get(&key) {
            return *term;
        }
        let (term, parts) = (Term(self.nodes.len() as u32), || args.iter().map(|arg| self.node(*arg)));
        let mut symbols: Vec<Term> = parts().flat_map(|part| part.symbols.iter().copied()).collect();
        symbols.extend(matches!(key.0, Head::Symbol(_)).then_some(term));
        symbols.sort_unstable();
        symbols.dedup();
        let (loose, height) = parts().fold((0, 0), |(loose, height), it| (loose | it.loose, it.height.max(height)));
        let (loose, height) = match key.0 {
            Head::Bound(number, _) => (bit(number), 0),
            Head::Over(_, number) => (self.node(args[0]).loose | loose & !bit(number), height.max(number)),
            _ => (loose, height),
        };
        let size = parts().fold(1u32, |size, part| size.saturating_add(part.size));
        let depth = 1 + parts().map(|part| part.depth).max().unwrap_or(0);
        let (head, args) = key.clone();
        self.spend(30 + symbols.len());
        self.nodes.push(Node { head, args, ty: ty(self), symbols: symbols.into(), size, depth, height, loose });
        self.known.insert(key, term);
        term
    }

    pub(crate) fn symbol(&mut self, ty: &Type) -> Term {
        self.make(Head::Symbol(self.nodes.len()), &[], |_| ty.clone())
    }

    /// `body` with the symbol `element` bound, and the number of the `Over` that binds it.
    pub(super) fn close(&mut self, element: Term, body: Term) -> (u32, Term) {
        let (number, ty) = (self.node(body).height + 1, self.ty(element).clone());
        let index = self.bound_types.iter().position(|it| *it == ty).unwrap_or_else(|| {
            self.bound_types.push(ty.clone());
            self.bound_types.len() - 1
        });
        let bound = self.make(Head::Bound(number, index), &[], |_| ty);
        (number, self.substitute(body, &|symbol| (symbol == element).then_some(bound)))
    }

    /// The body of an `Over`, for one element.
    pub(crate) fn open(&mut self, over: Term, element: Term) -> Term {
        let Head::Over(_, number) = *self.head(over) else { return over };
        self.rewrite(self.args(over)[1], &|logic, term| match logic.head(term) {
            _ if logic.node(term).loose & bit(number) == 0 => Some(term),
            Head::Bound(..) => Some(element),
            _ => None,
        })
    }

    pub(crate) fn substitute(&mut self, term: Term, value_of: &dyn Fn(Term) -> Option<Term>) -> Term {
        self.rewrite(term, &|logic, term| match logic.head(term) {
            Head::Symbol(_) => value_of(term).or(Some(term)),
            _ => logic.symbols(term).iter().all(|symbol| value_of(*symbol).is_none()).then_some(term),
        })
    }

    /// Replaces each outermost part for which `replace` gives something.
    pub(crate) fn rewrite(&mut self, term: Term, replace: &dyn Fn(&Self, Term) -> Option<Term>) -> Term {
        self.spend(1);
        if let Some(replaced) = replace(self, term).or(self.is_spent().then_some(term)) {
            return replaced;
        }
        let before = self.args(term);
        let args: Vec<Term> = before.iter().map(|arg| self.rewrite(*arg, replace)).collect();
        if *args == *before { term } else { self.rebuild(term, &args) }
    }

    /// The facts that share a symbol with `seeds`, directly or through each other, in their order.
    pub(crate) fn related(&mut self, facts: &[Term], seeds: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let mut uses: Vec<(Term, usize)> = Vec::new();
        facts.iter().enumerate().for_each(|(at, fact)| uses.extend(self.symbols(*fact).iter().map(|it| (*it, at))));
        uses.sort_unstable();
        let mut open: Vec<Term> = seeds.into_iter().flat_map(|seed| self.symbols(seed)).copied().collect();
        self.spend(uses.len() + open.len());
        let (mut seen, mut is_related) = (FxHashSet::default(), vec![false; facts.len()]);
        while let Some(symbol) = open.pop() {
            let first = uses.partition_point(|it| it.0 < symbol);
            if uses.get(first).is_some_and(|it| it.0 == symbol) && seen.insert(symbol) {
                for (_, at) in uses[first..].iter().take_while(|it| it.0 == symbol) {
                    if !std::mem::replace(&mut is_related[*at], true) {
                        open.extend(self.symbols(facts[*at]));
                    }
                }
            }
        }
        facts.iter().zip(is_related).filter_map(|(fact, is_related)| is_related.then_some(*fact)).collect()
    }
}

/// Terms are at most 80 deep, and one substitution cannot nest `Over`s anywhere near 128.
fn bit(number: u32) -> u128 {
    1 << number.min(127)
}
