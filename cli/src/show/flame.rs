//! A flame graph, as an SVG file with no script.

use std::{collections::BTreeMap, time::Duration};

use mr_plan::Activity;

use super::line;

const WIDTH: f64 = 1200.0;
const ROW: usize = 20;
const CHARACTER_WIDTH: f64 = 7.3;
/// Frames that would be narrower are left out.
const THINNEST: f64 = 0.5;

/// A frame, and those that it called.
#[derive(Default)]
pub struct Flame {
    time: Duration,
    inner: BTreeMap<String, Flame>,
}

#[derive(Default)]
struct Drawing {
    body: String,
    rows: usize,
    total_seconds: f64,
}

impl Flame {
    /// The outermost frame first.
    pub fn add<'a>(&mut self, mut frames: impl Iterator<Item = &'a str>, time: Duration) {
        self.time += time;
        if let Some(name) = frames.next() {
            self.inner.entry(name.into()).or_default().add(frames, time);
        }
    }

    pub fn svg(&self) -> String {
        let mut drawing = Drawing { total_seconds: self.time.as_secs_f64(), ..Drawing::default() };
        drawing.draw("all tasks", self, (0.0, 0), None);
        let Drawing { body, rows, .. } = drawing;
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {}\" \
             font-family=\"monospace\" font-size=\"12\" style=\"background:#fff\">\n{body}</svg>\n",
            rows * ROW
        )
    }
}

impl Drawing {
    /// A frame has the hue of the activity that it belongs to.
    fn draw(&mut self, name: &str, frame: &Flame, (mut x, row): (f64, usize), hue: Option<u16>) {
        let seconds = frame.time.as_secs_f64();
        let part = if row == 0 { 1.0 } else { seconds / self.total_seconds };
        let (width, y, name) = (WIDTH * part, row * ROW, line(name));
        if width < THINNEST || width.is_nan() {
            return;
        }
        let hues = Activity::ALL.into_iter().zip([280, 28, 130, 210, 60, 345]);
        let hue =
            hue.or(hues.filter(|(activity, _)| activity.name() == name).map(|(_, hue)| hue).next());
        let lightness = 70 + name.bytes().map(usize::from).sum::<usize>() % 14;
        let fill = hue.map_or("#ddd".into(), |hue| format!("hsl({hue},80%,{lightness}%)"));
        self.rows = self.rows.max(row + 1);
        self.body += &format!(
            "<g><title>{}: {seconds:.3} s, {:.1}%</title>\
             <rect x=\"{x:.1}\" y=\"{y}\" width=\"{width:.1}\" height=\"{ROW}\" fill=\"{fill}\" stroke=\"#fff\"/>\
             <text x=\"{:.1}\" y=\"{}\">{}</text></g>\n",
            escape(&name),
            100.0 * part,
            x + 4.0,
            y + 14,
            escape(fit(&name, width - 8.0)),
        );
        for (name, inner) in &frame.inner {
            self.draw(name, inner, (x, row + 1), hue);
            x += WIDTH * inner.time.as_secs_f64() / self.total_seconds;
        }
    }
}

/// The end of a name says the most.
fn fit(name: &str, width: f64) -> &str {
    match (width / CHARACTER_WIDTH) as usize {
        ..3 => "",
        characters => {
            name.char_indices().nth_back(characters - 1).map_or(name, |(at, _)| &name[at..])
        }
    }
}

fn escape(text: &str) -> String {
    let text = text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_are_as_wide_as_their_time_and_their_names_stay_text() {
        let mut flame = Flame::default();
        flame.add(["guest", "<script>&\x1b"].into_iter(), Duration::from_secs(1));
        flame.add(["shuffle"].into_iter(), Duration::from_secs(3));
        let svg = flame.svg();
        assert!(svg.contains("<title>&lt;script&gt;&amp;\\u{1b}: 1.000 s, 25.0%</title>"), "{svg}");
        assert!(
            svg.contains("x=\"300.0\" y=\"20\" width=\"900.0\"") && !svg.contains("<script"),
            "{svg}"
        );
    }
}
