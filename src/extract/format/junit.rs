//! The failure texts and outputs of a JUnit file.

use std::io::{BufRead, BufReader, Read};

use quick_xml::events::Event;
use quick_xml::{Reader, XmlVersion};

use super::lines;
use super::record::{Record, Sink};
use crate::extract::damage::Damage;
use crate::extract::limits::{MAX_NESTING, MAX_RECORD_BYTES};
use crate::extract::window::Window;
use crate::model::ArtifactKind;
use crate::model::evidence::Carrier;

pub fn read(window: &mut Window, sink: &mut dyn Sink) -> Result<(), Damage> {
    // The parser buffers one text whole, so the stream is allowed only so much for each.
    let mut reader = Reader::from_reader(BufReader::new(window).take(0));
    let (mut buffer, mut content, mut depth, mut skipped) = (Vec::new(), String::new(), 0, false);
    loop {
        buffer.clear();
        reader.get_mut().set_limit(MAX_RECORD_BYTES as u64);
        let event = reader.read_event_into(&mut buffer);
        if reader.get_ref().limit() == 0 || content.len() > MAX_RECORD_BYTES {
            return Err(Damage::over("a text", MAX_RECORD_BYTES as u64));
        }
        let in_text = matches!(event, Ok(Event::Text(_) | Event::CData(_) | Event::GeneralRef(_)));
        if !in_text {
            read_text(&std::mem::take(&mut content), skipped, sink);
        }
        match event {
            Ok(Event::Text(text)) => content.push_str(&String::from_utf8_lossy(text.as_ref().as_ref())),
            Ok(Event::CData(text)) => content.push_str(&String::from_utf8_lossy(text.as_ref().as_ref())),
            Ok(Event::GeneralRef(name)) => {
                let entity = format!("&{};", String::from_utf8_lossy(name.as_ref().as_ref()));
                content.push_str(&quick_xml::escape::unescape(&entity).unwrap_or_default());
            }
            Ok(ref event @ (Event::Start(ref element) | Event::Empty(ref element))) => {
                depth += usize::from(matches!(event, Event::Start(_)));
                if depth > MAX_NESTING {
                    return Err(Damage::too_large(format!("the XML nests more than {MAX_NESTING} deep")));
                }
                match element.local_name().as_ref() {
                    "testsuite" | "testsuites" => sink.take(Record::Holds(ArtifactKind::Junit)),
                    "testcase" => skipped = false,
                    "skipped" => skipped = true,
                    _ => {}
                }
                if let Ok(Some(message)) = element.try_get_attribute("message") {
                    read_text(&message.normalized_value(XmlVersion::Implicit1_0).unwrap_or_default(), skipped, sink);
                }
            }
            Ok(Event::End(_)) => depth -= 1,
            Ok(Event::Eof) if depth == 0 => return Ok(()),
            Ok(Event::Eof) => return Err(Damage::truncated("the XML ends early")),
            Ok(_) => {}
            Err(_) if reader.get_mut().fill_buf().is_ok_and(<[u8]>::is_empty) => {
                return Err(Damage::truncated("the XML ends early"));
            }
            Err(error) => return Err(Damage::unreadable(format!("it is not valid XML: {error}"))),
        }
    }
}

fn read_text(content: &str, skipped: bool, sink: &mut dyn Sink) {
    if !skipped {
        lines::read_quoted(content, Carrier::Junit, sink);
    }
}
