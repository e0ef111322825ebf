/// It asks for huge pages, without which a large network waits for the translation of addresses.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    flitlock::main()
}
