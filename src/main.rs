//! The `retread` program.

fn main() -> std::process::ExitCode {
    retread::unstable::main()
}
