//! Link options of the preloaded library.

fn main() {
    // `initfirst` puts the hooks in place before any other library's constructor makes a call.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,initfirst,-z,nodelete,-z,defs");
}
