//! The notation of the training lines, which the head of `sentences.txt` explains.

use super::{Piece, Role, Sort, Stance};

/// The lines without comments and classes.
pub(super) fn templates(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|it| !it.is_empty() && !it.starts_with(['#', '=']))
}

/// Each line so many times, with dice of its own, so that a change to one line leaves the others' sentences alone.
pub(super) fn draws(text: &str, count: u64) -> impl Iterator<Item = (&str, Dice)> {
    let mix = |seed: u64, byte: u8| (seed ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    templates(text).flat_map(move |line| (0..count).map(move |draw| (line, Dice(line.bytes().fold(draw, mix)))))
}

/// Choices that look random, and are the same in every process.
pub(super) struct Dice(u64);

impl Dice {
    pub(super) fn pick<T: Copy>(&mut self, options: &[T]) -> Option<T> {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        options.get((self.0 >> 33) as usize % options.len().max(1)).copied()
    }

    /// The template with each of its choices made.
    pub(super) fn line(&mut self, template: &str) -> String {
        let parts = template.split(['[', ']']).enumerate();
        let chosen = parts
            .map(|(at, part)| if at % 2 == 1 { self.pick(&part.split('|').collect::<Vec<_>>()) } else { Some(part) });
        chosen.flatten().collect()
    }
}

/// Each word that is in a class, with that class.
pub(super) fn classes(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = text.lines().filter_map(|it| it.strip_prefix("= ")?.split_once(' '));
    lines.flat_map(|(class, words)| words.split(' ').map(move |word| (word, class)))
}

pub(super) fn role(marks: &str) -> Role {
    [('<', Role::Start), ('>', Role::End), ('@', Role::Place)]
        .into_iter()
        .find(|it| marks.contains(it.0))
        .map_or(Role::None, |it| it.1)
}

fn stance(marks: &str) -> Stance {
    let marked = [('-', Stance::Denies), ('?', Stance::Asks), ('~', Stance::Other), ('!', Stance::Unclear)];
    marked.into_iter().find(|it| marks.contains(it.0)).map_or(Stance::Gives, |it| it.1)
}

/// A line's pieces, with `any` for each `{X}`, and the place and labels of each value.
pub(super) fn sentence(line: &str, any: Sort) -> (Vec<Piece<'_>>, Vec<(usize, Stance, Role)>) {
    let (mut pieces, mut values) = (Vec::new(), Vec::new());
    for (at, part) in line.split(['{', '}']).enumerate() {
        if at % 2 == 1 {
            values.push((pieces.len(), stance(part), role(part)));
            pieces.push(Piece::Value(Sort::ALL.into_iter().find(|it| part.starts_with(it.letter())).unwrap_or(any)));
            continue;
        }
        pieces.extend(part.split_whitespace().map(|word| match word {
            "," | "." | "?" | ":" => Piece::Break(word),
            word => Piece::Word { word, is_own: word == "*" },
        }));
    }
    (pieces, values)
}

/// Always in the same way. Lines of one class stand together, and would each undo what the others taught.
pub(super) fn shuffled<T>(examples: Vec<T>) -> Vec<T> {
    let mut numbered: Vec<(u32, T)> = (0..).zip(examples).collect();
    numbered.sort_by_key(|(number, _)| number.wrapping_mul(0x9e37_79b9));
    numbered.into_iter().map(|(_, example)| example).collect()
}
