//! Matches a glob by following all its readings at once, with one bit for each state.
//!
//! Callers write globs too, in scopes. A regex takes thousands of bytes for each `?`, and its cache grows with the text
//! that it has seen. This grows only with the glob, and keeps nothing between matches.

use super::syntax::{MAX_GLOB_BYTES, Token};

const MAX_WORDS: usize = MAX_GLOB_BYTES / 64 + 1;
/// From this length on, it pays to search a text for the glob's longest literal first.
const LONG_TEXT_BYTES: usize = 256;
const FEW_RANGES: usize = 8;

/// There is a state before each token but a star, and one at the end. A set of states is a row of `words` words.
#[derive(Debug)]
pub(crate) struct Automaton {
    /// The first row has the states where a star stands. Each later one has those that take a range of characters.
    rows: Box<[u64]>,
    /// The first character of each of those ranges, after the one that starts at 0.
    range_starts: Box<[u32]>,
    /// The range of each ASCII character. Empty where there are so few that a search is as quick.
    ascii_ranges: Box<[u8]>,
    /// In the order of their braces, so that one pass follows them all.
    jumps: Box<[Jump]>,
    /// Every text that matches holds this.
    literal: Box<str>,
    words: u16,
    end: u16,
}

/// Leads into or out of a choice: being at any of the states `from` is being at all of those in `to`.
#[derive(Debug)]
struct Jump {
    from: States,
    to: States,
}

/// Some states that share a word.
#[derive(Clone, Copy, Debug)]
struct States {
    word: usize,
    bits: u64,
}

impl Automaton {
    /// There must be no more than `MAX_GLOB_BYTES` tokens.
    pub(super) fn new(tokens: &[Token]) -> Self {
        let end = with_states(tokens).filter(|(_, token)| !matches!(token, Token::Star)).count();
        let mut row = vec![0; end / 64 + 1];
        with_states(tokens)
            .filter(|(_, token)| matches!(token, Token::Star))
            .for_each(|(at, _)| States::one(at).add(&mut row));
        let (mut rows, mut range_starts, mut start) = (row.clone(), Vec::new(), 0);
        row.fill(0);
        for (character, state) in edges(tokens) {
            if character != std::mem::replace(&mut start, character) {
                rows.extend(&row);
                range_starts.push(character);
            }
            States::one(state).toggle(&mut row);
        }
        rows.extend(&row);
        let tabled = if range_starts.len() > FEW_RANGES { 0..128 } else { 0..0 };
        Self {
            ascii_ranges: tabled.map(|character| range_of(character, &range_starts) as u8).collect(),
            rows: rows.as_slice().into(),
            range_starts: range_starts.as_slice().into(),
            jumps: jumps(tokens).into(),
            literal: longest_literal(tokens).into(),
            words: row.len() as u16,
            end: end as u16,
        }
    }

    pub fn matches(&self, text: &str) -> bool {
        if text.len() >= LONG_TEXT_BYTES && !text.contains(&*self.literal) {
            return false;
        }
        match usize::from(self.words) {
            // Nearly every glob, and a known length lets the loops below be unrolled.
            1 => self.run(text, &mut [0]),
            words => [0; MAX_WORDS].get_mut(..words).is_some_and(|active| self.run(text, active)),
        }
    }

    #[inline(always)]
    fn run(&self, text: &str, active: &mut [u64]) -> bool {
        let (end, words) = (States::one(self.end.into()), active.len());
        let row = |number: usize| self.rows.get(number * words..(number + 1) * words).unwrap_or_default();
        let (stars, ends_with_star) = (row(0), end.meets(row(0)));
        States::one(0).add(active);
        self.jump(active);
        for character in text.chars() {
            if ends_with_star && end.meets(active) {
                return true;
            }
            let tabled = self.ascii_ranges.get(character as usize).map(|range| usize::from(*range));
            let takers = row(1 + tabled.unwrap_or_else(|| range_of(character.into(), &self.range_starts)));
            let (mut carry, mut alive) = (0, 0);
            for ((word, takers), stars) in active.iter_mut().zip(takers).zip(stars) {
                let moving = *word & takers;
                *word = moving << 1 | carry | *word & stars;
                (carry, alive) = (moving >> 63, alive | *word);
            }
            if alive == 0 {
                return false;
            }
            self.jump(active);
        }
        end.meets(active)
    }

    #[inline(always)]
    fn jump(&self, active: &mut [u64]) {
        for Jump { from, to } in &self.jumps {
            if from.meets(active) {
                to.add(active);
            }
        }
    }
}

impl States {
    fn one(state: usize) -> Self {
        Self { word: state / 64, bits: 1 << (state % 64) }
    }

    /// `states` are in order.
    fn by_word(states: &[usize]) -> impl Iterator<Item = Self> {
        let join = |left: Self, right: Self| Self { bits: left.bits | right.bits, ..left };
        let words = states.chunk_by(|left, right| left / 64 == right / 64);
        words.filter_map(move |states| states.iter().copied().map(Self::one).reduce(join))
    }

    fn meets(self, row: &[u64]) -> bool {
        row.get(self.word).is_some_and(|word| word & self.bits != 0)
    }

    fn add(self, row: &mut [u64]) {
        if let Some(word) = row.get_mut(self.word) {
            *word |= self.bits;
        }
    }

    fn toggle(self, row: &mut [u64]) {
        if let Some(word) = row.get_mut(self.word) {
            *word ^= self.bits;
        }
    }
}

fn range_of(character: u32, range_starts: &[u32]) -> usize {
    range_starts.partition_point(|start| *start <= character)
}

/// Each token with the state before it. A star stands at the state of whatever follows it.
fn with_states(tokens: &[Token]) -> impl Iterator<Item = (usize, &Token)> {
    tokens.iter().scan(0, |next, token| {
        let state = *next;
        *next += usize::from(!matches!(token, Token::Star));
        Some((state, token))
    })
}

/// Each character from which on a state starts or stops taking characters, in order.
fn edges(tokens: &[Token]) -> Vec<(u32, usize)> {
    let mut edges = Vec::new();
    for (state, token) in with_states(tokens) {
        let (negated, mut ranges) = match token {
            Token::Character(character) => (false, vec![(*character, *character)]),
            Token::Class { negated, ranges } => (*negated, ranges.clone()),
            _ => continue,
        };
        edges.extend(negated.then_some((0, state)));
        ranges.sort_unstable();
        // Ranges may overlap, and each character must be toggled once.
        let mut covered = 0;
        for (low, high) in ranges {
            let start = covered.max(u32::from(low));
            covered = start.max(u32::from(high) + 1);
            edges.extend([(start, state), (covered, state)]);
        }
    }
    edges.sort_unstable();
    edges
}

fn jumps(tokens: &[Token]) -> Vec<Jump> {
    // For each open choice, the states of its `{` and of its commas so far.
    let (mut open, mut jumps): (Vec<Vec<usize>>, _) = (Vec::new(), Vec::new());
    for (state, token) in with_states(tokens) {
        match token {
            Token::Open => open.push(vec![state]),
            Token::Or => open.last_mut().into_iter().for_each(|marks| marks.push(state)),
            Token::Close => {
                let marks = open.pop().unwrap_or_default();
                let Some((&brace, commas)) = marks.split_first() else { continue };
                let starts: Vec<usize> = marks.iter().map(|mark| mark + 1).collect();
                jumps.extend(States::by_word(&starts).map(|to| (brace, Jump { from: States::one(brace), to })));
                let ends = [commas, &[state]].concat();
                jumps.extend(States::by_word(&ends).map(|from| (state, Jump { from, to: States::one(state + 1) })));
            }
            _ => {}
        }
    }
    jumps.sort_by_key(|(brace, _)| *brace);
    jumps.into_iter().map(|(_, jump)| jump).collect()
}

/// The longest run of plain characters outside any choice.
fn longest_literal(tokens: &[Token]) -> String {
    let mut depth = 0;
    let plain = |token: &Token| {
        depth += i32::from(matches!(token, Token::Open)) - i32::from(matches!(token, Token::Close));
        if let (Token::Character(character), 0) = (token, depth) { Some(*character) } else { None }
    };
    let characters: Vec<Option<char>> = tokens.iter().map(plain).collect();
    characters.split(Option::is_none).max_by_key(|run| run.len()).into_iter().flatten().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::super::syntax::tokens;
    use super::*;

    #[test]
    fn the_largest_globs_take_memory_in_proportion() {
        let scattered: String = (0..256).filter_map(|number| char::from_u32(0x100 + 2 * number)).collect();
        let nested = format!("{}{}{}", "{".repeat(16), "a,".repeat(496), "}".repeat(16));
        for (glob, times) in [("?".repeat(1024), 1), (nested, 20), (scattered + &"?".repeat(512), 60)] {
            let Automaton { rows, range_starts, ascii_ranges, jumps, literal, .. } =
                Automaton::new(&tokens(&glob).unwrap());
            let tables = size_of_val(&*rows) + size_of_val(&*range_starts) + ascii_ranges.len();
            assert!(tables + size_of_val(&*jumps) + literal.len() <= times * glob.len(), "{glob}");
        }
    }
}
