//! A precedence-climbing parser for expressions.

use rust_decimal::Decimal;

use super::{Expr, Function, Iteration, Kind, Op};
use crate::diagnostic::Problem;
use crate::syntax::{Span, Text};
use crate::{Name, Party, Value};

const MAX_BYTES: usize = 4096;
/// Bounds every recursion over an expression. Each link of a chain such as `a + b + c` counts.
pub(crate) const MAX_DEPTH: usize = 64;
pub(crate) const KEYWORDS: &[&str] = &["if", "then", "else", "in", "true", "false", "none"];
const CONSENTS: &[&str] = &["approved", "confirmed"];
const SYMBOLS: &[&str] = &[
    "||", "&&", "==", "!=", "<=", ">=", "=>", "??", "<", ">", "+", "-", "*", "/", "!", "(", ")", "[", "]", "{", "}",
    ",", ":", ".",
];

pub(crate) fn parse(text: &Text) -> Result<Expr, Problem> {
    Parser::new(text)?.whole(|parser| parser.binary(0))
}

/// An expression that may also ask who has agreed. Each such question becomes a name, which comes with its party.
/// A call of one of the `tools` is left unresolved, even if a function has its name.
pub(crate) fn parse_in_rule(text: &Text, tools: &[Name]) -> Result<(Expr, Vec<(Name, Party)>), Problem> {
    let mut parser = Parser { parties: Some(Vec::new()), tools, ..Parser::new(text)? };
    Ok((parser.whole(|parser| parser.binary(0))?, parser.parties.unwrap_or_default()))
}

/// The functions that no definition may be named after.
pub(crate) fn built_in_names() -> impl Iterator<Item = &'static str> {
    let named = Function::ALL.iter().map(|it| it.name()).chain(Iteration::ALL.iter().map(|it| it.name()));
    named.chain(["find", "count", "called", "calls"])
}

pub(crate) fn is_built_in(name: &str) -> bool {
    built_in_names().chain(CONSENTS.iter().copied()).chain(["now", "answer"]).any(|it| it == name)
}

struct Parser<'a> {
    text: &'a Text,
    at: usize,
    depth: usize,
    /// `None` outside a rule.
    parties: Option<Vec<(Name, Party)>>,
    tools: &'a [Name],
}

fn too_deep(span: Span) -> Problem {
    Problem::new(span, format!("this expression is nested more than {MAX_DEPTH} deep"))
        .help("compute a part of it in a `Set` state")
}

fn precedence(op: Op) -> u8 {
    match op {
        Op::Or => 1,
        Op::And => 2,
        Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge | Op::In => 3,
        Op::Else => 4,
        Op::Add | Op::Sub => 5,
        Op::Mul | Op::Div => 6,
    }
}

impl<'a> Parser<'a> {
    fn new(text: &'a Text) -> Result<Self, Problem> {
        if text.len() > MAX_BYTES {
            return Err(Problem::new(text.span, format!("this expression is longer than {MAX_BYTES} bytes")));
        }
        Ok(Self { text, at: 0, depth: 0, parties: None, tools: &[] })
    }

    /// Parses something that nothing may follow.
    fn whole<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T, Problem>) -> Result<T, Problem> {
        let parsed = parse(self)?;
        if self.peek().is_empty() { Ok(parsed) } else { Err(self.unexpected("an operator")) }
    }

    /// The next token; empty at the end.
    fn peek(&mut self) -> &'a str {
        let rest = self.text.value[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        let run = |more: fn(char) -> bool| rest.find(|c| !more(c)).unwrap_or(rest.len());
        let length = match rest.chars().next() {
            None => 0,
            Some(quote @ ('\'' | '"')) => rest[1..].find(quote).map_or(rest.len(), |end| end + 2),
            Some('0'..='9') => run(|c| c.is_ascii_alphanumeric() || c == '.' || c == '_'),
            Some(c) if c.is_alphabetic() || c == '_' => run(|c| c.is_alphanumeric() || c == '_'),
            Some(c) => SYMBOLS.iter().find(|it| rest.starts_with(**it)).map_or(c.len_utf8(), |it| it.len()),
        };
        &rest[..length]
    }

    fn next(&mut self) -> (&'a str, Span) {
        let token = self.peek();
        self.at += token.len();
        (token, self.since(self.at - token.len()))
    }

    fn since(&self, start: usize) -> Span {
        self.text.span.part(start..self.text.value[..self.at].trim_end().len().max(start))
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        self.at += if found { token.len() } else { 0 };
        found
    }

    fn expect(&mut self, token: &str) -> Result<(), Problem> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(&format!("`{token}`"))) }
    }

    fn unexpected(&mut self, wanted: &str) -> Problem {
        let (token, span) = self.next();
        let found = if token.is_empty() { "the end".to_owned() } else { format!("`{token}`") };
        let problem = Problem::new(span, format!("expected {wanted}, found {found}"));
        match token {
            "=" => problem.help("did you mean `==`?"),
            "and" | "&" => problem.help("did you mean `&&`?"),
            "or" | "|" => problem.help("did you mean `||`?"),
            "not" => problem.help("did you mean `!`?"),
            "“" | "”" | "‘" | "’" => problem.help("write straight quotes: '…'"),
            "$" | "€" | "£" => problem.help("write an amount as a bare number: `500`"),
            _ => problem,
        }
    }

    fn descend(&mut self) -> Result<(), Problem> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(too_deep(self.next().1));
        }
        Ok(())
    }

    fn binary(&mut self, above: u8) -> Result<Expr, Problem> {
        let depth = self.depth;
        let mut left = self.unary()?;
        while let Some(op) = Op::named(self.peek()).filter(|op| precedence(*op) > above) {
            self.descend()?;
            self.next();
            let right = self.binary(precedence(op))?;
            let span = left.span.to(right.span);
            left = Expr::new(Kind::Binary(op, Box::new(left), Box::new(right)), span);
        }
        self.depth = depth;
        // A chain grows above its first operand, which may be a chain in brackets.
        if left.height() > MAX_DEPTH {
            return Err(too_deep(left.span));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expr, Problem> {
        self.descend()?;
        self.peek();
        let start = self.at;
        if self.eat("!") {
            return Ok(Expr::new(Kind::Not(Box::new(self.unary()?)), self.since(start)));
        }
        if self.eat("-") {
            let kind = self.unary()?.negated();
            return Ok(Expr::new(kind, self.since(start)));
        }
        let mut expr = Expr::new(self.atom()?, self.since(start));
        loop {
            let kind = if self.eat(".") {
                let (name, span) = self.name()?;
                Kind::Field(Box::new(expr), name, span)
            } else if self.eat("[") {
                let index = self.binary(0)?;
                self.expect("]")?;
                Kind::Index(Box::new(expr), Box::new(index))
            } else {
                return Ok(expr);
            };
            expr = Expr::new(kind, self.since(start));
            self.descend()?;
        }
    }

    fn name(&mut self) -> Result<(Name, Span), Problem> {
        if !self.peek().starts_with(|c: char| c.is_alphabetic() || c == '_') {
            return Err(self.unexpected("a name"));
        }
        let (name, span) = self.next();
        Ok((name.into(), span))
    }

    fn list<T>(&mut self, close: &str, element: impl Fn(&mut Self) -> Result<T, Problem>) -> Result<Vec<T>, Problem> {
        let mut elements = Vec::new();
        while !self.eat(close) {
            elements.push(element(self)?);
            if self.peek() != close && !self.eat(",") {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
        }
        Ok(elements)
    }

    fn atom(&mut self) -> Result<Kind, Problem> {
        if self.text.value[self.at..].starts_with("{{") {
            return Err(
                Problem::new(self.text.span, "this is an expression, not a template").help("leave out `{{` and `}}`")
            );
        }
        let first = self.peek().chars().next();
        if self.peek() == "not" || !first.is_some_and(|c| c.is_alphanumeric() || "_'\"([{".contains(c)) {
            return Err(self.unexpected("a value"));
        }
        let (token, span) = self.next();
        Ok(match token {
            "true" | "false" => Kind::Literal(Value::Bool(token == "true")),
            "none" => Kind::Literal(Value::None),
            "(" => {
                let inner = self.binary(0)?;
                self.expect(")")?;
                inner.kind
            }
            "[" => Kind::List(self.list("]", |parser| parser.binary(0))?),
            "{" => Kind::Record(self.list("}", |parser| {
                let (name, _) = parser.name()?;
                parser.expect(":")?;
                Ok((name, parser.binary(0)?))
            })?),
            "if" => {
                let condition = self.binary(0)?;
                self.expect("then")?;
                let then = self.binary(0)?;
                self.expect("else")?;
                Kind::If(Box::new([condition, then, self.binary(0)?]))
            }
            _ if token.starts_with(['\'', '"']) => match token[1..].strip_suffix(&token[..1]) {
                Some(text) => Kind::Literal(Value::text(text)),
                None => return Err(Problem::new(span, "this text has no closing quote")),
            },
            _ if token.starts_with(|c: char| c.is_ascii_digit()) => Kind::Literal(number(token, span)?),
            _ if self.eat("(") => self.call(token, span)?,
            _ => Kind::Var(token.into()),
        })
    }

    fn consent(&mut self, function: &str, span: Span) -> Result<Kind, Problem> {
        let (name, party): (Name, _) = match (function, self.list(")", |parser| parser.binary(0))?.as_slice()) {
            ("confirmed", []) => ("confirmed()".into(), Party::User),
            ("approved", [Expr { kind: Kind::Literal(Value::Text(role)), .. }]) => {
                (format!("approved('{role}')").into(), Party::Role(role.clone()))
            }
            _ => return Err(Problem::new(span, "expected `approved('role')` or `confirmed()`")),
        };
        let parties = self
            .parties
            .as_mut()
            .ok_or_else(|| Problem::new(span, format!("only a rule's conditions can use `{name}`")))?;
        parties.push((name.clone(), party));
        Ok(Kind::Var(name))
    }

    /// Whether the call that has been opened has an `x => …` of its own, as no tool's has.
    fn has_lambda(&mut self) -> bool {
        let (start, mut depth) = (self.at, 0);
        let found = loop {
            match self.next().0 {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" if depth > 0 => depth -= 1,
                "=>" if depth == 0 => break true,
                "" | ")" => break false,
                _ => {}
            }
        };
        self.at = start;
        found
    }

    /// `x => …`, and the bracket that closes its call.
    fn lambda(&mut self, function: &str) -> Result<(Name, Box<Expr>), Problem> {
        let first = if function == "called" { "'tool'" } else { "list" };
        let usage = |problem: Problem| problem.help(format!("write `{function}({first}, x => …)`"));
        self.expect(",").map_err(usage)?;
        let (bound, _) = self.name().map_err(usage)?;
        self.expect("=>").map_err(usage)?;
        let body = self.binary(0)?;
        self.expect(")")?;
        Ok((bound, Box::new(body)))
    }

    fn over(&mut self, iteration: Iteration, function: &str) -> Result<Kind, Problem> {
        let list = self.binary(0)?;
        let (bound, body) = self.lambda(function)?;
        Ok(Kind::Over(iteration, Box::new(list), bound, body))
    }

    /// `called('tool')` and `called('tool', call => …)`.
    fn called(&mut self, span: Span) -> Result<Kind, Problem> {
        let calls = Box::new(Expr::new(Kind::Unresolved("calls".into(), vec![self.binary(0)?]), span));
        let (bound, body) = match self.eat(")") {
            true => ("#call".into(), Box::new(Expr::new(Kind::Literal(Value::Bool(true)), span))),
            false => self.lambda("called")?,
        };
        Ok(Kind::Over(Iteration::Any, calls, bound, body))
    }

    fn call(&mut self, name: &str, span: Span) -> Result<Kind, Problem> {
        let args = |parser: &mut Self| parser.list(")", |parser| parser.binary(0));
        let part = |kind| Expr::new(kind, span);
        let is_tool = self.tools.iter().any(|tool| **tool == *name) && !self.has_lambda();
        Ok(match (name, Iteration::named(name), Function::named(name)) {
            _ if is_tool => Kind::Unresolved(name.into(), args(self)?),
            _ if CONSENTS.contains(&name) => self.consent(name, span)?,
            ("called", ..) => self.called(span)?,
            ("count", ..) => Kind::Call(Function::Len, vec![part(self.over(Iteration::Filter, name)?)]),
            ("find", ..) => {
                let found = part(self.over(Iteration::Filter, name)?);
                Kind::Index(Box::new(found), Box::new(part(Kind::Literal(Value::Int(0)))))
            }
            (_, Some(iteration), _) => self.over(iteration, name)?,
            (.., Some(function)) => Kind::Call(function, args(self)?),
            _ => Kind::Unresolved(name.into(), args(self)?),
        })
    }
}

pub(crate) fn number(digits: &str, span: Span) -> Result<Value, Problem> {
    let value = if digits.contains('.') {
        Decimal::from_str_exact(digits).ok().map(Value::Decimal)
    } else {
        digits.replace('_', "").parse().ok().map(Value::Int)
    };
    value.ok_or_else(|| Problem::new(span, format!("`{digits}` is not a number that fits")))
}
