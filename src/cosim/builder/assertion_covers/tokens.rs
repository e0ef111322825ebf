//! The tokens of preprocessed SystemVerilog, and how far its statements reach.

use std::ops::Range;

use regex::Regex;

const TOKEN: &str = r#"(?m)^`line .*|/\*(?s:.*?)\*/|\(\*\s*\w(?s:.*?)\*\)|//.*|"(?:\\.|[^"\\])*"|\\\S+|[\w$`']+|\|[-=]>|\S"#;

pub const BLOCK_OFF: &str = "/*verilator coverage_block_off*/";

pub struct Tokens<'a> {
    text: &'a str,
    pub spans: Vec<Range<usize>>,
}

impl<'a> Tokens<'a> {
    /// Leaves out directives, attributes and comments, but for the one that is a statement.
    pub fn of(text: &'a str) -> Self {
        let all = Regex::new(TOKEN).expect("the pattern is constant");
        let is_code = |it: &str| {
            it == BLOCK_OFF
                || !["`line", "/*", "(*", "//"].iter().any(|start| it.starts_with(start))
        };
        let code = all.find_iter(text).filter(|it| is_code(it.as_str()));
        Self { text, spans: code.map(|it| it.range()).collect() }
    }

    pub fn at(&self, index: usize) -> &'a str {
        self.spans.get(index).map_or("", |span| &self.text[span.clone()])
    }

    /// The tokens after the parenthesis at `open` that no inner one hides, and the one that closes it.
    pub fn inside(&self, open: usize) -> Option<(Vec<usize>, usize)> {
        let (mut depth, mut outer) = (0, Vec::new());
        for index in open..self.spans.len() {
            depth += i32::from(self.at(index) == "(") - i32::from(self.at(index) == ")");
            match depth {
                0 => return (index > open).then_some((outer, index)),
                1 => outer.push(index),
                _ => {}
            }
        }
        None
    }

    /// 1 if the token opens a parenthesis or a block, and -1 if it closes one.
    fn nesting(&self, index: usize) -> i32 {
        match self.at(index) {
            "fork" => i32::from(!["disable", "wait"].contains(&self.at(index - 1))),
            "(" | "begin" | "case" | "casex" | "casez" | "randcase" => 1,
            ")" | "end" | "endcase" | "join" | "join_any" | "join_none" => -1,
            _ => 0,
        }
    }

    /// The last token of the statement that starts at `start`.
    pub fn statement_end(&self, start: usize) -> Option<usize> {
        // The words with which the statements that have begun may go on.
        let (mut depth, mut sequels) = (0, Vec::new());
        for index in start..self.spans.len() {
            depth += self.nesting(index);
            let token = self.at(index);
            if depth > 0 || token == ")" {
                continue;
            }
            match token {
                "if" | "assert" | "assume" => sequels.push("else"),
                "do" => sequels.push("while"),
                "else" => drop(sequels.pop()),
                _ => {}
            }
            if token == ";" || self.nesting(index) < 0 {
                let last = if self.at(index + 1) == ":" { index + 2 } else { index };
                let next = self.at(last + 1);
                let Some(resumed) = sequels.iter().rposition(|&it| it == next) else {
                    return Some(last);
                };
                sequels.truncate(resumed + usize::from(next == "else"));
            }
        }
        None
    }

    /// Whether another statement may stand before the one at `at`: it is not the body of an `if`.
    pub fn starts_a_statement(&self, at: usize) -> bool {
        let is_boundary = |token: &str| {
            [";", "begin", "generate", BLOCK_OFF].contains(&token) || token.starts_with("end")
        };
        let is_named = at > 2 && self.at(at - 2) == ":" && is_boundary(self.at(at - 3));
        is_boundary(self.at(at - 1)) || is_named
    }

    /// The tokens before `at` in the blocks around it, nearest first, without those of inner blocks.
    pub fn leading_to(&self, at: usize) -> impl Iterator<Item = usize> {
        let (mut depth, mut outermost) = (0, 0);
        (1..at).rev().take_while(|&it| self.at(it) != "module").filter(move |&it| {
            depth += self.nesting(it);
            let is_around = depth > outermost;
            outermost = depth.max(outermost);
            is_around || (depth == outermost && self.nesting(it) == 0)
        })
    }

    /// Whether the statement at `at` has a label, which looks just like the value of a case item.
    pub fn is_labelled(&self, at: usize) -> bool {
        let is_in_case = || {
            let opener = self.leading_to(at).find(|&it| self.nesting(it) > 0);
            opener.is_some_and(|it| self.at(it).contains("case"))
        };
        at > 2 && self.at(at - 1) == ":" && !is_in_case()
    }

    /// The first token of the process that holds the statement at `at`.
    pub fn process_of(&self, at: usize) -> Option<usize> {
        let starts = ["always", "always_comb", "always_ff", "always_latch", "initial"];
        let start = self.leading_to(at).find(|&it| starts.contains(&self.at(it)))?;
        (self.statement_end(start)? > at).then_some(start)
    }

    pub fn is_combinational(&self, process: usize) -> bool {
        let has_no_edge = |(events, _): (Vec<usize>, usize)| {
            events.iter().all(|&it| !["posedge", "negedge", "edge"].contains(&self.at(it)))
        };
        match [0, 1, 2].map(|it| self.at(process + it)) {
            ["always_comb" | "always_latch", ..] | ["always", "@", "*"] => true,
            ["always", "@", "("] => self.inside(process + 2).is_some_and(has_no_edge),
            _ => false,
        }
    }

    pub fn joined(&self, range: Range<usize>) -> String {
        let gap = |index: usize| {
            if self.spans[index].end == self.spans[index + 1].start { "" } else { " " }
        };
        range.flat_map(|index| [self.at(index), gap(index)]).collect()
    }
}
