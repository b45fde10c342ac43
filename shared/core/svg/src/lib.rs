//! Writes SVG that needs no script or font, and in which a user's text stays text. Other output needs that too.

use std::borrow::Cow;

/// Across and down, or a width and a height.
pub type Point = (f64, f64);

/// Whether a terminal or a viewer would obey a character, reorder the text around it, or hide it, or XML forbids it.
/// Persian and emoji need the joiners, U+200C and U+200D.
fn is_harmful(symbol: char) -> bool {
    let is_bidi = matches!(symbol, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}');
    let is_hidden = matches!(symbol, '\u{ad}' | '\u{180e}' | '\u{200b}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}');
    let is_layout = matches!(symbol, '\u{2028}' | '\u{2029}' | '\u{2060}'..='\u{206f}');
    let is_control = symbol.is_control() && !matches!(symbol, '\n' | '\t');
    is_bidi || is_hidden || is_layout || is_control || matches!(symbol, '\u{fffe}' | '\u{ffff}')
}

/// The text with such characters escaped. The escapes are JSON's own, so a JSON string keeps its value.
pub fn harmless(text: &str) -> Cow<'_, str> {
    let escape = |symbol| if is_harmful(symbol) { format!("\\u{:04x}", u32::from(symbol)) } else { symbol.into() };
    if text.contains(is_harmful) { text.chars().map(escape).collect() } else { text.into() }
}

/// The same on one line and in one column, for a label.
pub fn printable(text: &str) -> String {
    harmless(text).replace(['\n', '\t'], " ")
}

/// Text that stays text in HTML and SVG.
pub fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// A picture being written. Texts and titles are escaped; `attributes` are the caller's own markup.
pub struct Svg(String);

impl Svg {
    /// A file of its own, on white.
    pub fn document(title: &str, (width, height): Point, attributes: &str) -> Svg {
        let mut svg = Svg(format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0} {height:.0}" role="img" font-family="sans-serif" {attributes}>"#
        ));
        svg.title(title);
        svg.element("rect", r##"width="100%" height="100%" fill="#fff""##);
        svg
    }

    /// A part of a page, which styles it.
    pub fn inline(label: &str, (width, height): Point, attributes: &str) -> Svg {
        Svg(format!(r#"<svg {attributes} viewBox="0 0 {width} {height}" role="img" aria-label="{}">"#, escape(label)))
    }

    /// Any empty element.
    pub fn element(&mut self, name: &str, attributes: &str) {
        self.0 += &format!("<{name} {attributes}/>\n");
    }

    /// Any element with others inside it.
    pub fn nest(&mut self, name: &str, attributes: &str, inside: impl FnOnce(&mut Svg)) {
        self.0 += format!("<{name} {attributes}").trim_end();
        self.0.push('>');
        inside(self);
        self.0 += &format!("</{name}>\n");
    }

    /// The tooltip of the element around it.
    pub fn title(&mut self, title: &str) {
        self.nest("title", "", |svg| svg.0 += &escape(title));
    }

    /// A line of text, on the baseline through a point.
    pub fn text(&mut self, (x, y): Point, attributes: &str, text: &str) {
        self.nest("text", &format!(r#"x="{x:.1}" y="{y:.1}" {attributes}"#), |svg| svg.0 += &escape(text));
    }

    /// A line through the points.
    pub fn line(&mut self, points: &[Point], colour: &str, width: f64, attributes: &str) {
        let style = format!(r#"fill="none" stroke="{colour}" stroke-width="{width}" {attributes}"#);
        self.shape("polyline", points, &style);
    }

    /// A `polygon` or a `polyline`.
    pub fn shape(&mut self, name: &str, points: &[Point], attributes: &str) {
        let points = Vec::from_iter(points.iter().map(|(x, y)| format!("{x:.1},{y:.1}"))).join(" ");
        self.element(name, &format!(r#"{attributes} points="{points}""#));
    }

    /// A rectangle, from its top left corner.
    pub fn rect(&mut self, (x, y): Point, (width, height): Point, attributes: &str) {
        self.element("rect", &format!(r#"{attributes} x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}""#));
    }

    /// The whole picture.
    pub fn finish(self) -> String {
        self.0 + "</svg>\n"
    }
}
