//! A live traced process, as the recorder sees it.

use crate::demangle::demangle;
use crate::drain::Drain;
use crate::mapping::MappedControl;
use crate::sink::Sink;
use gputrace_formats::{Event, Fact, Loss, ProcessId};
use rustix::io::Errno;
use rustix::process::{self, Pid, PidfdFlags};
use std::os::fd::OwnedFd;
use std::sync::atomic::Ordering;
use std::thread::JoinHandle;

pub struct Traced {
    pub id: ProcessId,
    pub pid: Pid,
    /// Readable once the process has ended. Kernels before 5.3 have none.
    pub handle: Option<OwnedFd>,
    pub control: MappedControl,
    pub drains: Vec<Drain>,
    /// Most processes of a job never touch a GPU, and their modules are not worth the space.
    modules: Option<Vec<Fact>>,
    reported_calls: u64,
}

impl Traced {
    pub fn new(id: ProcessId, pid: Pid, control: MappedControl) -> Traced {
        let handle = process::pidfd_open(pid, PidfdFlags::empty()).ok();
        Traced {
            id,
            pid,
            handle,
            control,
            drains: Vec::new(),
            modules: Some(Vec::new()),
            reported_calls: 0,
        }
    }

    pub fn is_missing(&self) -> bool {
        self.handle.is_none() && process::test_kill_process(self.pid) == Err(Errno::SRCH)
    }

    pub fn learn(&mut self, mut fact: Fact, sink: &Sink) {
        if let (Fact::Module(_), Some(modules)) = (&fact, &mut self.modules) {
            return modules.push(fact);
        }
        if let Fact::Library(library) = &mut fact {
            // The driver's version is in the name of the file that `libcuda.so.1` links to.
            if let Ok(real) = std::fs::canonicalize(&library.path) {
                library.path = real.to_string_lossy().into_owned();
            }
            self.write_modules(sink);
        }
        if let Fact::Kernel(kernel) = &mut fact {
            kernel.name = demangle(&kernel.name);
        }
        sink.event(Event::Learned(self.id, fact));
    }

    pub fn write_modules(&mut self, sink: &Sink) {
        self.modules
            .take()
            .into_iter()
            .flatten()
            .for_each(|module| sink.event(Event::Learned(self.id, module)));
    }

    pub fn report_lost_calls(&mut self, sink: &Sink) {
        let calls = self
            .control
            .get()
            .lost_calls
            .load(Ordering::Relaxed)
            .saturating_sub(self.reported_calls);
        if calls != 0 {
            self.reported_calls += calls;
            sink.event(Event::Lost(self.id, Loss { calls, ..Loss::default() }));
        }
    }

    pub fn end(mut self, sink: &Sink) -> impl Iterator<Item = JoinHandle<()>> + use<> {
        self.report_lost_calls(sink);
        // Only now are these final: they also go up for a failing `exec` and for work under way.
        let control = self.control.get();
        let device_work =
            [&control.lost_device_work, &*control.awaited_cuda_work, &*control.awaited_opencl_work];
        let loss = Loss {
            untraced_children: control.untraced_children.load(Ordering::Relaxed),
            device_work: device_work
                .into_iter()
                .map(|count| count.load(Ordering::Relaxed))
                .fold(0, u64::saturating_add),
            ..Loss::default()
        };
        if loss != Loss::default() {
            sink.event(Event::Lost(self.id, loss));
        }
        self.drains.into_iter().map(Drain::end)
    }
}
