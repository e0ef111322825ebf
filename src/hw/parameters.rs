//! Module parameters. A twin asks for each by name, and so declares it.

use std::fmt::Display;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde::Serialize;
use strum::VariantArray;

#[derive(Clone, Debug, Serialize)]
pub struct Parameter {
    pub name: &'static str,
    /// As a user writes it: a number, or the name of a choice.
    pub value: String,
    /// As the RTL takes it.
    #[serde(skip)]
    pub number: usize,
    pub legal: String,
    pub meaning: &'static str,
}

#[derive(Clone, Debug, Default)]
pub struct Parameters {
    given: Vec<(String, String)>,
    declared: Vec<Parameter>,
}

impl Parameters {
    /// Of a name given twice, the later value holds.
    pub fn new(given: impl IntoIterator<Item = (impl Display, impl Display)>) -> Self {
        let given = given.into_iter().map(|(name, value)| (name.to_string(), value.to_string()));
        Self { given: given.collect(), declared: Vec::new() }
    }

    pub fn with(mut self, name: &str, value: impl Display) -> Self {
        self.given.push((name.into(), value.to_string()));
        self
    }

    pub fn number(
        &mut self,
        name: &'static str,
        default: usize,
        legal: RangeInclusive<usize>,
        meaning: &'static str,
    ) -> Result<usize> {
        let range = format!("{} to {}", legal.start(), legal.end());
        let text = self.given(name).map_or_else(|| default.to_string(), str::to_owned);
        let number = text.parse().ok().filter(|number| legal.contains(number));
        let number = number.with_context(|| format!("{name} must be {range}, not `{text}`"))?;
        self.declare(Parameter { name, value: number.to_string(), number, legal: range, meaning });
        Ok(number)
    }

    /// A width in bits.
    pub fn width(
        &mut self,
        name: &'static str,
        default: u32,
        legal: RangeInclusive<usize>,
        meaning: &'static str,
    ) -> Result<u32> {
        Ok(self.number(name, default as usize, legal, meaning)? as u32)
    }

    /// One of an enum of `fl_pkg`, given by name or by its number there.
    pub fn choice<E: VariantArray + Display + Copy>(
        &mut self,
        name: &'static str,
        default: E,
        meaning: &'static str,
    ) -> Result<E> {
        self.choice_among(name, default, |_| true, meaning)
    }

    /// As [`Self::choice`], for a block that takes only some of the enum.
    pub fn choice_among<E: VariantArray + Display + Copy>(
        &mut self,
        name: &'static str,
        default: E,
        is_legal: impl Fn(E) -> bool,
        meaning: &'static str,
    ) -> Result<E> {
        let names: Vec<String> = E::VARIANTS.iter().map(E::to_string).collect();
        let numbers = (0..names.len()).filter(|&number| is_legal(E::VARIANTS[number]));
        let legal = numbers.clone().map(|number| &names[number]).join(", ");
        let text = self.given(name).map_or_else(|| default.to_string(), str::to_owned);
        let number = numbers
            .clone()
            .find(|&number| names[number].eq_ignore_ascii_case(&text) || text == number.to_string())
            .with_context(|| format!("{name} must be one of {legal}, not `{text}`"))?;
        self.declare(Parameter { name, value: names[number].clone(), number, legal, meaning });
        Ok(E::VARIANTS[number])
    }

    pub fn declared(self) -> Vec<Parameter> {
        self.declared
    }

    /// All that the twin declared, once it is sure that nothing else was given.
    pub fn finish(self) -> Result<Vec<Parameter>> {
        for (name, _) in &self.given {
            if !self.declared.iter().any(|known| known.name.eq_ignore_ascii_case(name)) {
                ensure!(!self.declared.is_empty(), "no parameter `{name}`: this block has none");
                let known: Vec<&str> = self.declared.iter().map(|known| known.name).collect();
                bail!("no parameter `{name}`: this block has {}", known.join(", "));
            }
        }
        Ok(self.declared)
    }

    fn given(&self, name: &str) -> Option<&str> {
        let found = self.given.iter().rfind(|(given, _)| given.eq_ignore_ascii_case(name));
        let declared = || self.declared.iter().find(|known| known.name == name).map(|it| &it.value);
        found.map(|(_, value)| value).or_else(declared).map(String::as_str)
    }

    /// Parts of one twin may each ask for a parameter that they share.
    fn declare(&mut self, parameter: Parameter) {
        if self.declared.iter().all(|known| known.name != parameter.name) {
            self.declared.push(parameter);
        }
    }
}
