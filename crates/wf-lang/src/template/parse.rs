//! From minijinja's syntax tree to ours.

use minijinja::machinery::{self, ast};

use super::{Node, Template};
use crate::diagnostic::Problem;
use crate::expr::{Function, Iteration, Kind, MAX_DEPTH, Op, number};
use crate::syntax::{Span, Text};
use crate::{Expr, Value};

const MAX_BYTES: usize = 16 << 10;
/// minijinja bounds nesting but not the length of a chain such as `a.b.c…`, which is nesting too once parsed.
const MAX_TAG_BYTES: usize = 1024;

pub(crate) fn parse(text: &Text) -> Result<Template, Problem> {
    if text.len() > MAX_BYTES {
        return Err(Problem::new(text.span, format!("this template is longer than {MAX_BYTES} bytes")));
    }
    if !text.contains('{') {
        return Ok(Template { span: text.span, ..Template::plain(text.value.clone()) });
    }
    let mut tag_start = None;
    for (token, place) in machinery::tokenize(text, false, Default::default()).map_while(Result::ok) {
        match token {
            machinery::Token::VariableStart | machinery::Token::BlockStart => tag_start = Some(place.start_offset),
            machinery::Token::VariableEnd | machinery::Token::BlockEnd => tag_start = None,
            _ if tag_start.is_some_and(|start| place.end_offset.saturating_sub(start) as usize > MAX_TAG_BYTES) => {
                return Err(Problem::new(
                    text.span,
                    format!("a tag in this template is longer than {MAX_TAG_BYTES} bytes"),
                ));
            }
            _ => {}
        }
    }
    let root = machinery::parse(text, "template", Default::default()).map_err(|error| {
        let span = error.range().map_or(text.span, |range| text.span.part(range));
        Problem::new(span, format!("bad template: {}", error.detail().unwrap_or("it does not parse")))
    })?;
    let nodes = match &root {
        ast::Stmt::Template(template) => Translator(text).nodes(&template.children)?,
        _ => Vec::new(),
    };
    Ok(Template { nodes, span: text.span })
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
            ast::Stmt::EmitExpr(emit) => Node::Print { value: self.expr(&emit.expr, 0)?, is_enum: false },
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
                ast::UnaryOpKind::Neg => Kind::Negate(sub(&it.expr)?),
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
                    (name, _) => Kind::Call(function(name, span)?, [vec![*value], args].concat()),
                }
            }
            ast::Expr::Call(it) => match &it.expr {
                ast::Expr::Var(name) => Kind::Call(function(name.id, span)?, positional(&it.args)?),
                _ => return Err(unsupported()),
            },
            _ => return Err(unsupported()),
        };
        Ok(Expr::new(kind, span))
    }
}

fn function(name: &str, span: Span) -> Result<Function, Problem> {
    let known = Function::ALL.iter().map(|it| it.name()).chain(["length", "default", "first", "last"]);
    Function::named(if name == "length" { "len" } else { name })
        .ok_or_else(|| Problem::unknown(span, "filter", name, known))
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
