//! Finds the JSON in a model's text. A fence and reasoning may stand around it, and nothing is mended within it.

use super::shape::Answer;

const REASONING: [&str; 4] = ["think", "thinking", "thought", "reasoning"];
const FENCE: &str = "```";

/// `text` without the reasoning that it starts with. Some templates write the opening tag into the prompt.
fn after_reasoning(text: &str) -> &str {
    let mut rest = text.trim_start();
    for (at, _) in text.match_indices("</") {
        if rest.starts_with('{') || rest.starts_with(FENCE) {
            break;
        }
        let after = REASONING.iter().find_map(|tag| text[at + 2..].strip_prefix(tag)?.strip_prefix('>'));
        rest = after.map_or(rest, str::trim_start);
    }
    rest
}

pub(super) fn answer(text: &str) -> Result<Answer, String> {
    let text = after_reasoning(text);
    let fenced = text.strip_prefix(FENCE).map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_alphabetic()));
    let json = fenced.unwrap_or(text);
    let mut values = serde_json::Deserializer::from_str(json).into_iter();
    let answer =
        values.next().ok_or("it is empty")?.map_err(|error| format!("it is not the JSON asked for: {error}"))?;
    let rest = json[values.byte_offset()..].trim_start();
    let rest = rest.strip_prefix(FENCE).filter(|_| fenced.is_some()).unwrap_or(rest).trim_start();
    let is_reasoning = rest.starts_with('<') && after_reasoning(rest).is_empty();
    if rest.is_empty() || is_reasoning { Ok(answer) } else { Err("something follows the JSON".into()) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llm::Shape;

    fn read(text: &str) -> Result<String, String> {
        Ok(Shape::Object(vec![("a".into(), Shape::Text)]).check(answer(text)?, "answer")?["a"].to_string())
    }

    #[test]
    fn what_stands_around_the_json_is_tolerated() {
        for text in [
            r#" {"a": "x"} "#,
            "```json\n{\"a\": \"x\"}\n```",
            "```\n{\"a\": \"x\"}```\n",
            "<think>maybe {\"a\": \"y\"}</think>\n{\"a\": \"x\"}",
            "so {\"a\": \"y\"}?\n</think>\n```JSON\n{\"a\": \"x\"}\n```",
            "<thinking>1</thinking><reasoning>2</reasoning>{\"a\": \"x\"}<thought>3</thought>",
        ] {
            assert_eq!(read(text).as_deref(), Ok("\"x\""), "{text}");
        }
        assert_eq!(read(r#"{"a": "</think>```"}"#).as_deref(), Ok("\"</think>```\""));
    }

    #[test]
    fn nothing_within_it_is() {
        for text in [
            "",
            "<think>never closed {\"a\": \"x\"}",
            r#"Here you go: {"a": "x"}"#,
            r#"{"a": "x"} {"a": "y"}"#,
            r#"{"a": "x",}"#,
            r#"{'a': 'x'}"#,
            r#"{"a": "x" /* sure */}"#,
            r#"{"a": "x""#,
            r#"{"a": "x", "a": "y"}"#,
            r#"{"a": "x", "b": "y"}"#,
            r#"{"a": 1}"#,
            r#"{"a": 1.5e400}"#,
            r#"{"a": true}"#,
            r#"{"a": null}"#,
            "{}",
            &"[".repeat(100_000),
        ] {
            assert!(read(text).is_err(), "{text}");
        }
    }
}
