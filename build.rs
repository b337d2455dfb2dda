//! Lists the files of `queries/` for the binary, so that adding a query is adding its file.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=queries");
    let mut names = Vec::new();
    for entry in fs::read_dir("queries")? {
        names.extend(entry?.file_name().to_str().and_then(|name| name.strip_suffix(".sql")).map(str::to_owned));
    }
    names.sort();
    let entry = |name: &String| {
        format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/queries/{name}.sql\"))),\n")
    };
    let out = env::var_os("OUT_DIR").map(PathBuf::from).unwrap_or_default();
    fs::write(out.join("queries.rs"), format!("&[\n{}]", names.iter().map(entry).collect::<String>()))
}
