//! Reads a whole line, with every layer joined.

use brush_parser::ast::CompoundList;

use super::field::{Field, Stream};
use super::needs::Needs;
use super::reader::{Interpreter, Reader};
use crate::value::command::catalogue::Catalogue;
use crate::value::command::syntax::Source;
use crate::value::deed::Deed;
use crate::value::place::Place;

/// The deeds of a line, and what an adapter should look up for it.
pub fn read(line: &Source, catalogue: &Catalogue, place: &Place) -> (Vec<Deed>, Needs) {
    let mut reader = Reader::new(&Layers, catalogue, place);
    reader.read_source(line, &Stream::unconnected());
    // In a shell that stays open, a later line may call them.
    for name in std::mem::take(&mut reader.uncalled) {
        reader.call(&name, None, &Stream::unconnected());
    }
    reader.finish()
}

struct Layers;

impl Interpreter for Layers {
    fn read_text(&self, reader: &mut Reader, text: &str, input: &Stream) -> Stream {
        reader.read_text(text, input)
    }

    fn walk_list(&self, reader: &mut Reader, list: &CompoundList, input: &Stream) -> Stream {
        reader.walk_list(list, input)
    }

    fn run(&self, reader: &mut Reader, fields: &[Field], input: &Stream) -> Stream {
        reader.run(fields, input)
    }

    fn run_known(&self, reader: &mut Reader, name: &str, arguments: &[Field], input: &Stream) -> Option<Stream> {
        reader.run_known(name, arguments, input)
    }

    fn run_inner(&self, reader: &mut Reader, program: &Field, arguments: &[Field], input: &Stream) -> Stream {
        reader.run_inner(program, arguments, input)
    }
}
