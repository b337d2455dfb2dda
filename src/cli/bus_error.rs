//! An error in place of a crash, for a file that is cut short while it is mapped into memory.

use super::exit::Exit;

const MESSAGE: &str = "denylens: another program cut an artifact short while it was being read. The store is whole; \
run the same command again\n";

#[expect(unsafe_code)]
pub fn explain() {
    extern "C" fn tell_and_quit(_: libc::c_int) {
        // SAFETY: a signal's handler may make both calls, and the text is static.
        unsafe {
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(Exit::Failed as i32)
        }
    }
    // SAFETY: the handler has the type that the system calls it with, and does not return.
    unsafe { libc::signal(libc::SIGBUS, tell_and_quit as *const () as libc::sighandler_t) };
}
