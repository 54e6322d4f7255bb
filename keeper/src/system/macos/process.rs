//! Finding and signalling processes through libproc and `sysctl`.

use std::ffi::c_int;
use std::ptr;

use rustix::process::{Pid, Signal, kill_process};

use crate::system::Disposition;
use crate::system::lineage::Sighting;

/// One live process as it was when read.
#[derive(Clone)]
pub struct Process {
    pub pid: i32,
    /// Unique for as long as the system is up, and rising.
    pub born: u64,
    pub parent: i32,
    pub group: i32,
    pub session: i32,
    /// It has begun to exit, which may take long: a session's leader waits there for its output to be read.
    pub dead: bool,
    ignored: u32,
    handled: u32,
}

impl Process {
    pub fn read(pid: i32) -> Option<Self> {
        let Sighting { born, session, .. } = sight(pid)?;
        let info = KernelInfo::read(pid)?;
        let process = Self {
            pid,
            born,
            parent: info.field(KernelInfo::PARENT) as i32,
            group: info.field(KernelInfo::GROUP) as i32,
            session: session?,
            dead: info.field(KernelInfo::FLAGS) & KernelInfo::EXITING != 0,
            ignored: info.field(KernelInfo::IGNORED),
            handled: info.field(KernelInfo::HANDLED),
        };
        process.has_its_pid().then_some(process)
    }

    pub fn name(pid: i32) -> Option<String> {
        let mut name = [0_u8; 64];
        // SAFETY: the size is the buffer's.
        let length = unsafe { libc::proc_name(pid, name.as_mut_ptr().cast(), name.len() as u32) };
        let name = name.get(..usize::try_from(length).ok()?).filter(|name| !name.is_empty())?;
        Some(String::from_utf8_lossy(name).into_owned())
    }

    pub fn all() -> Vec<Self> {
        pids().into_iter().filter_map(Self::read).collect()
    }

    /// False when in doubt, as here, where finding the tree costs little anyway.
    pub fn is_alone_in_group(&self) -> bool {
        false
    }

    pub fn disposition(&self, signal: Signal) -> Disposition {
        Disposition::of(signal, self.ignored.into(), self.handled.into())
    }

    /// No handle stands for a process here. But pids are given out in turn, so for this one to be reused between
    /// the check and the signal, the system would have to go through all 99,999.
    pub fn signal(&self, signals: &[Signal]) {
        let Some(pid) = Pid::from_raw(self.pid.max(0)).filter(|pid| !pid.is_init()) else { return };
        for &signal in signals.iter().take_while(|_| self.has_its_pid()) {
            let _ = kill_process(pid, signal);
        }
    }

    fn has_its_pid(&self) -> bool {
        UniqueIds::read(self.pid).is_some_and(|ids| ids.own == self.born)
    }
}

/// Of every process but the kernel and `launchd`, zombies included.
pub fn pids() -> Vec<i32> {
    let mut pids = vec![0; 2048];
    loop {
        // SAFETY: the size, in bytes, is the buffer's. The result counts pids.
        let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&*pids) as c_int) };
        if count < pids.len() as c_int {
            pids.truncate(count.max(0) as usize);
            pids.retain(|&pid| pid > 1);
            return pids;
        }
        pids.resize(pids.len() * 4, 0);
    }
}

pub fn sight(pid: i32) -> Option<Sighting> {
    let ids = UniqueIds::read(pid)?;
    // SAFETY: takes and returns plain numbers. It fails for a zombie.
    let session = Some(unsafe { libc::getsid(pid) }).filter(|&session| session >= 0);
    Some(Sighting { pid, born: ids.own, parent_born: ids.parent, session })
}

/// XNU's `proc_uniqidentifierinfo`, which the SDK's headers leave out. Any user may read it of any process.
#[repr(C)]
#[derive(Default)]
struct UniqueIds {
    executable: [u8; 16],
    own: u64,
    parent: u64,
    reserved: [u64; 3],
}

impl UniqueIds {
    fn read(pid: i32) -> Option<Self> {
        const PROC_PIDUNIQIDENTIFIERINFO: c_int = 17;
        const ZOMBIES_TOO: u64 = 1;
        let (mut ids, size) = (Self::default(), size_of::<Self>() as c_int);
        // SAFETY: the size is that of `ids`, for which any bytes are valid.
        let filled =
            unsafe { libc::proc_pidinfo(pid, PROC_PIDUNIQIDENTIFIERINFO, ZOMBIES_TOO, (&raw mut ids).cast(), size) };
        (filled == size).then_some(ids)
    }
}

/// A `kinfo_proc`, which the libc crate lacks. Only this tells how another process takes signals.
struct KernelInfo([u32; 648 / 4]);

impl KernelInfo {
    // The offsets of `p_flag`, `p_sigignore`, `p_sigcatch`, `e_ppid` and `e_pgid` in <sys/sysctl.h>.
    const FLAGS: usize = 32;
    const IGNORED: usize = 232;
    const HANDLED: usize = 236;
    const PARENT: usize = 560;
    const GROUP: usize = 564;
    /// `P_WEXIT`.
    const EXITING: u32 = 0x2000;

    fn read(pid: i32) -> Option<Self> {
        let mut name = [libc::CTL_KERN, libc::KERN_PROC, libc::KERN_PROC_PID, pid];
        let (mut info, mut size) = (Self([0; _]), size_of::<Self>());
        // SAFETY: both lengths are those of their buffers, and nothing is set.
        let result =
            unsafe { libc::sysctl(name.as_mut_ptr(), 4, info.0.as_mut_ptr().cast(), &mut size, ptr::null_mut(), 0) };
        // For a pid that nobody has, the call succeeds and gives nothing.
        (result == 0 && size == size_of::<Self>()).then_some(info)
    }

    fn field(&self, offset: usize) -> u32 {
        self.0[offset / 4]
    }
}
