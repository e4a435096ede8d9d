//! Runs core work off R's thread, which stays free to show progress and notice Ctrl-C.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

use escortr_core::runtime::{self, Poll};
use extendr_api::prelude::*;

use crate::convert::field;
use crate::failure::Reply;

extern "C" {
    fn R_CheckUserInterrupt();
    fn R_ToplevelExec(function: extern "C" fn(*mut c_void), data: *mut c_void) -> c_int;
}

fn interrupt_pending() -> bool {
    extern "C" fn check(_: *mut c_void) {
        // SAFETY: on R's thread. An interrupt jumps out of this frame, which owns nothing.
        unsafe { R_CheckUserInterrupt() }
    }
    // SAFETY: `R_ToplevelExec` stops that jump before it reaches any other Rust frame.
    unsafe { R_ToplevelExec(check, std::ptr::null_mut()) == 0 }
}

/// `session` is the list that `call_rust()` passes. `job` must not touch R.
pub fn run<T: Send>(
    session: &Robj,
    job: impl FnOnce() -> escortr_core::Result<T> + Send,
) -> Reply<T> {
    let progress = field::<Robj>(session, "progress")?.as_function();
    let poll = |finished: usize| {
        let report = |show: &Function| show.call(pairlist!(finished as f64)).is_ok();
        if !interrupt_pending() && progress.as_ref().is_none_or(report) {
            Poll::Continue
        } else {
            Poll::Cancel
        }
    };
    Ok(runtime::run(field(session, "threads")?, poll, job)?)
}

/// Unlike R's `detectCores()`, this respects CPU affinity and container limits.
#[extendr]
fn rs_available_threads() -> i32 {
    // Asking reads several files, which takes as long as a small job.
    static THREADS: OnceLock<i32> = OnceLock::new();
    *THREADS.get_or_init(|| std::thread::available_parallelism().map_or(1, |all| all.get() as i32))
}

/// Whether the system would grant this much more memory. No page of it is touched.
#[extendr]
fn rs_can_allocate(bytes: f64) -> bool {
    let mut probe = Vec::<u8>::new();
    let granted = probe.try_reserve_exact(bytes as usize).is_ok();
    std::hint::black_box(probe);
    granted
}

extendr_module! {
    mod session;
    fn rs_available_threads;
    fn rs_can_allocate;
}
