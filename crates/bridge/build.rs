//! Lists the files of the Python package, so that the library carries them.

use std::error::Error;
use std::ffi::OsStr;
use std::path::Path;

use walkdir::WalkDir;

const PACKAGE: &str = "python/dryturn";

fn main() -> Result<(), Box<dyn Error>> {
    // By its whole path, so that checkouts which share a build folder do not share the list.
    let root = std::env::var("CARGO_MANIFEST_DIR")?;
    println!("cargo::rerun-if-changed={root}/{PACKAGE}");
    let mut list = String::from("&[\n");
    for entry in WalkDir::new(PACKAGE).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension() == Some(OsStr::new("py")) || path.ends_with("py.typed") {
            let name = path.strip_prefix("python")?;
            list += &format!(
                "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))),\n"
            );
        }
    }
    list += "]\n";
    let out = std::env::var("OUT_DIR")?;
    Ok(std::fs::write(Path::new(&out).join("python.rs"), list)?)
}
