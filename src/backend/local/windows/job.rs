//! A job object holds a process tree. When its handle closes, as on the host's death, the system ends the tree.

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle, RawHandle};
use std::{io, ptr};

use windows_sys::Win32::System::JobObjects::{
    CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicProcessIdList, JobObjectExtendedLimitInformation,
    QueryInformationJobObject, SetInformationJobObject, TerminateJobObject,
};

use super::system::check;

/// The exit code of a process that [`Job::kill`] ended: what a POSIX shell reports for SIGKILL.
pub const KILLED: u32 = 137;
const MOST_LISTED: usize = 256;

pub struct Job(OwnedHandle);

/// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room for its list.
#[repr(C)]
struct Members {
    assigned: u32,
    listed: u32,
    pids: [usize; MOST_LISTED],
}

impl Job {
    /// With `keep_descendants` it holds only the process that is put in it.
    pub fn new(keep_descendants: bool) -> io::Result<Self> {
        // SAFETY: the call gives a new handle that no child inherits, or null.
        let handle = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null())) };
        let job = Self(handle.try_into().map_err(|_| io::Error::last_os_error())?);

        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        let breakaway = if keep_descendants { JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK } else { 0 };
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | breakaway;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: `limits` is the structure of this class.
        check(unsafe { SetInformationJobObject(job.handle(), class, (&raw const limits).cast(), size) })?;
        Ok(job)
    }

    pub fn handle(&self) -> RawHandle {
        self.0.as_raw_handle()
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.handle(), KILLED) };
    }

    /// The pids of its live processes, or of the first of very many.
    pub fn members(&self) -> Vec<u32> {
        let mut members = Members { assigned: 0, listed: 0, pids: [0; MOST_LISTED] };
        let (class, size) = (JobObjectBasicProcessIdList, size_of::<Members>() as u32);
        // SAFETY: `members` is the structure of this class. A list that does not fit is an error, yet fills it.
        unsafe { QueryInformationJobObject(self.handle(), class, (&raw mut members).cast(), size, ptr::null_mut()) };
        members.pids.iter().take(members.listed as usize).map(|&pid| pid as u32).collect()
    }
}
