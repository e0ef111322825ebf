fn main() -> std::process::ExitCode {
    flitlock::main()
}
