//! From minijinja's syntax tree to ours.

use minijinja::machinery::{self, ast};

use super::{Node, Template};
use crate::diagnostic::Problem;
use crate::expr::{Function, Iteration, Kind, MAX_DEPTH, Op, number};
use crate::syntax::{Span, Text};
use crate::{Expr, Value};

const MAX_BYTES: usize = 16 << 10;
/// A chain such as `a.b.c…` is nesting too, once parsed.
const MAX_TAG_TOKENS: usize = 128;
const MAX_BRACKETS: usize = 8;
/// Each `elif` counts, because it is an `if` inside an `else`.
const MAX_BLOCKS: usize = 48;

pub(crate) fn parse(text: &Text) -> Result<Template, Problem> {
    if text.len() > MAX_BYTES {
        return Err(Problem::new(text.span, format!("this template is longer than {MAX_BYTES} bytes")));
    }
    let original = Some(text.value.as_str().into());
    if !text.contains('{') {
        return Ok(Template { span: text.span, original, ..Template::plain(text.value.clone()) });
    }
    check_nesting(text)?;
    let root = machinery::parse(text, "template", Default::default()).map_err(|error| {
        let span = error.range().map_or(text.span, |range| text.span.part(range));
        let problem = Problem::new(span, format!("bad template: {}", error.detail().unwrap_or("it does not parse")));
        match error.range().and_then(|range| text.get(range.start..)?.chars().next()) {
            Some('=' | '>') if text.contains("=>") => {
                problem.help("a template cannot use `=>`: compute the value in a `Set` state, or a `define` function")
            }
            Some('&' | '|' | '!') => problem.help("a template writes `and`, `or` and `not`"),
            Some('=') => problem.help("did you mean `==`?"),
            Some('“' | '”' | '‘' | '’') => problem.help("write straight quotes: '…'"),
            _ => problem,
        }
    })?;
    let mut nodes = match &root {
        ast::Stmt::Template(template) => Translator(text).nodes(&template.children)?,
        _ => Vec::new(),
    };
    if nodes.is_empty() {
        // It is only a comment. No nodes would mark it as broken, and so as beyond checking.
        nodes.push(Node::Raw(String::new()));
    }
    Ok(Template { nodes, original, translated: None, span: text.span })
}

/// minijinja's parser recurses, and its own bound is too generous for a small stack and does not cover chains.
fn check_nesting(text: &Text) -> Result<(), Problem> {
    use machinery::Token;
    let (mut blocks, mut brackets, mut tokens, mut in_statement) =
        (Vec::<(&str, Span, usize)>::new(), 0usize, 0, false);
    for token in machinery::tokenize(text, false, Default::default()) {
        // The parser stops there too, and explains it.
        let Ok((token, place)) = token else { return Ok(()) };
        tokens += 1;
        let span = text.span.part(place.start_offset as usize..place.end_offset as usize);
        let is_keyword = std::mem::replace(&mut in_statement, matches!(token, Token::BlockStart));
        match token {
            Token::VariableStart | Token::BlockStart | Token::VariableEnd | Token::BlockEnd => tokens = 0,
            Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => brackets += 1,
            Token::ParenClose | Token::BracketClose | Token::BraceClose => brackets = brackets.saturating_sub(1),
            Token::Ident(keyword) if is_keyword => match keyword {
                "if" | "for" => blocks.push((keyword, span, 1)),
                "elif" => blocks.last_mut().into_iter().for_each(|(.., depth)| *depth += 1),
                "endif" | "endfor" => drop(blocks.pop()),
                "else" | "raw" | "endraw" => {}
                other => {
                    return Err(Problem::unknown(
                        span,
                        "statement",
                        other,
                        ["if", "elif", "else", "endif", "for", "endfor"],
                    ));
                }
            },
            _ => {}
        }
        let excess = if tokens > MAX_TAG_TOKENS {
            format!("this tag has more than {MAX_TAG_TOKENS} words and symbols")
        } else if brackets > MAX_BRACKETS {
            format!("brackets in a template are nested more than {MAX_BRACKETS} deep")
        } else if blocks.iter().map(|(.., depth)| depth).sum::<usize>() > MAX_BLOCKS {
            format!("`if`, `elif` and `for` are nested more than {MAX_BLOCKS} deep")
        } else {
            continue;
        };
        return Err(Problem::new(span, excess).help("compute a part of it in a `Set` state"));
    }
    blocks.pop().map_or(Ok(()), |(keyword, span, _)| {
        Err(Problem::new(span, format!("this `{keyword}` is not closed")).help(format!("add `{{% end{keyword} %}}`")))
    })
}

struct Translator<'a>(&'a Text);

impl Translator<'_> {
    fn span(&self, place: machinery::Span) -> Span {
        self.0.span.part(place.start_offset as usize..place.end_offset as usize)
    }

    fn nodes(&self, statements: &[ast::Stmt<'_>]) -> Result<Vec<Node>, Problem> {
        statements.iter().map(|statement| self.node(statement)).collect()
    }

    fn node(&self, statement: &ast::Stmt<'_>) -> Result<Node, Problem> {
        Ok(match statement {
            ast::Stmt::EmitRaw(raw) => Node::Raw(raw.raw.to_owned()),
            ast::Stmt::EmitExpr(emit) => Node::Print { value: self.expr(&emit.expr, 0)?, labels: None },
            ast::Stmt::IfCond(it) => {
                Node::If(self.expr(&it.expr, 0)?, self.nodes(&it.true_body)?, self.nodes(&it.false_body)?)
            }
            ast::Stmt::ForLoop(it) => {
                let (ast::Expr::Var(target), false) = (&it.target, it.recursive) else {
                    return Err(Problem::new(
                        self.span(it.target.span()),
                        "a loop takes one name, and is not recursive",
                    ));
                };
                let mut list = self.expr(&it.iter, 0)?;
                if let Some(filter) = &it.filter_expr {
                    let span = list.span;
                    list = Expr::new(
                        Kind::Over(
                            Iteration::Filter,
                            Box::new(list),
                            target.id.into(),
                            Box::new(self.expr(filter, 0)?),
                        ),
                        span,
                    );
                }
                Node::For {
                    name: target.id.into(),
                    list,
                    body: self.nodes(&it.body)?,
                    otherwise: self.nodes(&it.else_body)?,
                }
            }
            _ => {
                return Err(Problem::new(self.0.span, "the only statements in a template are `if` and `for`")
                    .help("compute a value in a `Set` state"));
            }
        })
    }

    fn expr(&self, expr: &ast::Expr<'_>, depth: usize) -> Result<Expr, Problem> {
        let mut span = self.span(expr.span());
        let unsupported = move || {
            Problem::new(span, format!("a template cannot hold this {}", expr.description()))
                .help("compute it in a `Set` state")
        };
        if depth > MAX_DEPTH {
            return Err(Problem::new(span, format!("this expression is nested more than {MAX_DEPTH} deep")));
        }
        let sub = |expr| self.expr(expr, depth + 1).map(Box::new);
        let positional = |args: &[ast::CallArg<'_>]| -> Result<Vec<Expr>, Problem> {
            args.iter()
                .map(|arg| if let ast::CallArg::Pos(it) = arg { self.expr(it, depth + 1) } else { Err(unsupported()) })
                .collect()
        };
        let literal = |value| Box::new(Expr::new(Kind::Literal(value), self.span(expr.span())));
        let kind = match expr {
            ast::Expr::Var(var) => Kind::Var(var.id.into()),
            ast::Expr::Const(constant) => Kind::Literal(match constant.value.as_str() {
                Some(text) => Value::text(text),
                None if constant.value.is_none() => Value::None,
                // From the source, because minijinja has made a float of it.
                None if constant.value.is_number() => {
                    let place = constant.span();
                    number(
                        self.0.get(place.start_offset as usize..place.end_offset as usize).unwrap_or_default(),
                        span,
                    )?
                }
                None => Value::Bool(constant.value.is_true()),
            }),
            ast::Expr::GetAttr(it) => {
                let (record, end) = (sub(&it.expr)?, it.span().end_offset as usize);
                span = record.span.to(span);
                Kind::Field(record, it.name.into(), self.0.span.part(end.saturating_sub(it.name.len())..end))
            }
            ast::Expr::GetItem(it) => Kind::Index(sub(&it.expr)?, sub(&it.subscript_expr)?),
            ast::Expr::List(it) => {
                Kind::List(it.items.iter().map(|it| sub(it).map(|it| *it)).collect::<Result<_, _>>()?)
            }
            ast::Expr::UnaryOp(it) => match it.op {
                ast::UnaryOpKind::Not => Kind::Not(sub(&it.expr)?),
                ast::UnaryOpKind::Neg => sub(&it.expr)?.negated(),
            },
            ast::Expr::BinOp(it) if matches!(it.op, ast::BinOpKind::Concat) => {
                let text = |part: Box<Expr>| Box::new(Expr::new(Kind::Call(Function::Text, vec![*part]), span));
                Kind::Binary(Op::Add, text(sub(&it.left)?), text(sub(&it.right)?))
            }
            ast::Expr::BinOp(it) => {
                Kind::Binary(operator(&it.op).ok_or_else(unsupported)?, sub(&it.left)?, sub(&it.right)?)
            }
            ast::Expr::IfExpr(it) => {
                let otherwise = it.false_expr.as_ref().map_or_else(|| Ok(literal(Value::text(""))), sub)?;
                Kind::If(Box::new([*sub(&it.test_expr)?, *sub(&it.true_expr)?, *otherwise]))
            }
            ast::Expr::Test(it) if it.name == "none" => Kind::Binary(Op::Eq, sub(&it.expr)?, literal(Value::None)),
            ast::Expr::Filter(it) => {
                let (value, args) = (sub(it.expr.as_ref().ok_or_else(unsupported)?)?, positional(&it.args)?);
                match (it.name, args.as_slice()) {
                    ("default", [otherwise]) => Kind::Binary(Op::Else, value, Box::new(otherwise.clone())),
                    ("first", []) => Kind::Index(value, literal(Value::Int(0))),
                    ("last", []) => Kind::Index(value, literal(Value::Int(-1))),
                    (name, _) => call(name, [vec![*value], args].concat()),
                }
            }
            ast::Expr::Call(it) => match &it.expr {
                ast::Expr::Var(name) => call(name.id, positional(&it.args)?),
                _ => return Err(unsupported()),
            },
            _ => return Err(unsupported()),
        };
        let mut expr = Expr::new(kind, span);
        // minijinja starts some of its spans at the operator, or before the expression.
        if let Kind::Binary(_, first, _) | Kind::Index(first, _) = &expr.kind {
            expr.span = first.span.to(span);
        }
        Ok(expr)
    }
}

fn call(name: &str, args: Vec<Expr>) -> Kind {
    match Function::named(if name == "length" { "len" } else { name }) {
        Some(function) => Kind::Call(function, args),
        None => Kind::Unresolved(name.into(), args),
    }
}

fn operator(op: &ast::BinOpKind) -> Option<Op> {
    use ast::BinOpKind as From;
    Some(match op {
        From::Eq => Op::Eq,
        From::Ne => Op::Ne,
        From::Lt => Op::Lt,
        From::Lte => Op::Le,
        From::Gt => Op::Gt,
        From::Gte => Op::Ge,
        From::ScAnd => Op::And,
        From::ScOr => Op::Or,
        From::Add => Op::Add,
        From::Sub => Op::Sub,
        From::Mul => Op::Mul,
        From::Div => Op::Div,
        From::In => Op::In,
        From::FloorDiv | From::Rem | From::Pow | From::Concat => return None,
    })
}
