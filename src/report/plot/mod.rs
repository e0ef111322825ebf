//! Figures as SVG.

mod chart;
mod detail;
mod scale;
mod tree;

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use serde::Serialize;

pub use chart::{Chart, Panel, Steps};
pub use detail::{Labelled, figures};

const WIDTH: u32 = 1040;
const INK: RGBColor = RGBColor(28, 33, 40);
/// A character of a label is no wider than this, in pixels.
const CHAR_WIDTH: u32 = 8;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

#[derive(Serialize)]
pub struct Figure {
    /// For its file.
    pub name: String,
    pub caption: String,
    pub svg: String,
}

fn render(height: u32, draw: impl FnOnce(&Area) -> Result<()>) -> Result<String> {
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
        area.fill(&WHITE)?;
        draw(&area)?;
        area.present()?;
    }
    Ok(svg)
}

fn font(size: u32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK)
}

/// `at` is on the text's middle line.
fn write(area: &Area, text: &str, size: u32, side: HPos, at: (i32, i32)) -> Result<()> {
    Ok(area.draw_text(text, &font(size).pos(Pos::new(side, VPos::Center)), at)?)
}

/// Cut to fit `pixels`, and without the characters that XML forbids.
fn fitted(text: &str, pixels: u32) -> String {
    let most = (pixels / CHAR_WIDTH).max(2) as usize;
    let shown = text.chars().map(|it| if it.is_control() { ' ' } else { it });
    if text.chars().count() <= most {
        shown.collect()
    } else {
        shown.take(most - 1).chain(['…']).collect()
    }
}
