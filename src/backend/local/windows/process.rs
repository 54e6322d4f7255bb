//! Creating a process on a console and in a job, and hearing of its exit.

use std::ffi::c_void;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::{io, ptr};

use futures_util::task::AtomicWaker;
use windows_sys::Win32::Foundation::{
    HANDLE, HANDLE_FLAG_INHERIT, INVALID_HANDLE_VALUE, SetHandleInformation, WAIT_OBJECT_0,
};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::Threading::{
    CREATE_UNICODE_ENVIRONMENT, CreateProcessW, DeleteProcThreadAttributeList, EXTENDED_STARTUPINFO_PRESENT,
    GetExitCodeProcess, INFINITE, InitializeProcThreadAttributeList, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
    PROC_THREAD_ATTRIBUTE_JOB_LIST, PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE, PROCESS_INFORMATION,
    RegisterWaitForSingleObject, STARTF_USESTDHANDLES, STARTUPINFOEXW, UnregisterWaitEx, UpdateProcThreadAttribute,
    WT_EXECUTEINWAITTHREAD, WT_EXECUTEONLYONCE, WaitForSingleObject,
};

use super::console::Console;
use super::job::Job;
use super::launch::Launch;
use super::pipes::FarEnds;
use super::system::{check, wide};

pub struct Process {
    pub pid: u32,
    handle: OwnedHandle,
    waker: Arc<AtomicWaker>,
    /// Our entry with the system's waiting threads, which all processes share.
    wait: usize,
}

impl Process {
    /// With `standard`, those pipes are its standard handles; otherwise the console is.
    pub fn start(launch: &Launch, console: &Console, job: &Job, standard: Option<FarEnds>) -> io::Result<Self> {
        let jobs = [job.handle()];
        let pipes = standard.as_ref().map(|ends| [ends.input.as_raw_handle(), ends.output.as_raw_handle()]);
        let mut attributes = Attributes::new()?;
        // SAFETY: the console and both arrays outlive the list. The console's handle is passed as the pointer itself.
        unsafe {
            attributes.set(PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE, console.handle() as *const HANDLE, 1)?;
            // In the job from birth: there is no moment at which the host's death would leave it running.
            attributes.set(PROC_THREAD_ATTRIBUTE_JOB_LIST, jobs.as_ptr(), jobs.len())?;
            if let Some(pipes) = &pipes {
                pipes.iter().try_for_each(|&pipe| {
                    check(SetHandleInformation(pipe, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT))
                })?;
                attributes.set(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, pipes.as_ptr(), pipes.len())?;
            }
        }

        let mut startup = STARTUPINFOEXW { lpAttributeList: attributes.list(), ..Default::default() };
        let info = &mut startup.StartupInfo;
        info.cb = size_of::<STARTUPINFOEXW>() as u32;
        // Null handles become the console's. Without the flag, the child would print to the host's redirected output.
        info.dwFlags = STARTF_USESTDHANDLES;
        let [input, output] = pipes.unwrap_or([ptr::null_mut(); 2]);
        (info.hStdInput, info.hStdOutput, info.hStdError) = (input, output, output);

        let [executable, mut line, env, cwd] =
            [&launch.executable, &launch.command_line, &launch.env, &launch.cwd].map(|text| wide(text));
        let mut created = PROCESS_INFORMATION::default();
        // SAFETY: the strings end with a NUL and `env` with two; on success both handles are new and ours.
        let handle = unsafe {
            // A host that was started detached ignores Ctrl-C, and every descendant would inherit that.
            SetConsoleCtrlHandler(None, 0);
            check(CreateProcessW(
                executable.as_ptr(),
                line.as_mut_ptr(),
                ptr::null(),
                ptr::null(),
                pipes.is_some().into(),
                EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT,
                env.as_ptr().cast(),
                cwd.as_ptr(),
                (&raw const startup).cast(),
                &mut created,
            ))?;
            drop(OwnedHandle::from_raw_handle(created.hThread));
            OwnedHandle::from_raw_handle(created.hProcess)
        };
        Self::watch(created.dwProcessId, handle)
    }

    fn watch(pid: u32, handle: OwnedHandle) -> io::Result<Self> {
        unsafe extern "system" fn wake(waker: *mut c_void, _timed_out: u8) {
            // SAFETY: `drop` waits for this call before it lets go of the waker.
            unsafe { &*waker.cast::<AtomicWaker>() }.wake();
        }
        let (waker, mut wait) = (Arc::new(AtomicWaker::new()), ptr::null_mut());
        let (context, flags) = (Arc::as_ptr(&waker).cast(), WT_EXECUTEINWAITTHREAD | WT_EXECUTEONLYONCE);
        // SAFETY: the handle and the waker outlive the wait.
        check(unsafe {
            RegisterWaitForSingleObject(&mut wait, handle.as_raw_handle(), Some(wake), context, INFINITE, flags)
        })?;
        Ok(Self { pid, handle, waker, wait: wait as usize })
    }

    pub fn poll_exit(&self, cx: &mut Context) -> Poll<u32> {
        self.waker.register(cx.waker());
        self.exit_code().map_or(Poll::Pending, Poll::Ready)
    }

    pub fn exit_code(&self) -> Option<u32> {
        let (handle, mut code) = (self.handle.as_raw_handle(), 0);
        // SAFETY: the handle is open. The code alone cannot tell: a process may exit with `STILL_ACTIVE`.
        let exited =
            unsafe { WaitForSingleObject(handle, 0) == WAIT_OBJECT_0 && GetExitCodeProcess(handle, &mut code) != 0 };
        exited.then_some(code)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // SAFETY: the wait is registered. This form returns only once no callback runs.
        unsafe { UnregisterWaitEx(self.wait as HANDLE, INVALID_HANDLE_VALUE) };
    }
}

/// A `PROC_THREAD_ATTRIBUTE_LIST`.
struct Attributes(Vec<usize>);

impl Attributes {
    const MOST: u32 = 3;

    fn new() -> io::Result<Self> {
        let mut size = 0;
        // SAFETY: the first call only tells the size, and the second has that much aligned memory.
        unsafe {
            InitializeProcThreadAttributeList(ptr::null_mut(), Self::MOST, 0, &mut size);
            let mut memory = vec![0; size.div_ceil(size_of::<usize>())];
            check(InitializeProcThreadAttributeList(memory.as_mut_ptr().cast(), Self::MOST, 0, &mut size))?;
            Ok(Self(memory))
        }
    }

    fn list(&mut self) -> *mut c_void {
        self.0.as_mut_ptr().cast()
    }

    /// # Safety
    /// The list keeps the pointer, which must stay what `attribute` needs until the process is created.
    unsafe fn set(&mut self, attribute: u32, handles: *const HANDLE, count: usize) -> io::Result<()> {
        let (attribute, size) = (attribute as usize, count * size_of::<HANDLE>());
        // SAFETY: the list is initialised, and the caller vouches for the rest.
        check(unsafe {
            UpdateProcThreadAttribute(self.list(), 0, attribute, handles.cast(), size, ptr::null_mut(), ptr::null())
        })
    }
}

impl Drop for Attributes {
    fn drop(&mut self) {
        // SAFETY: the list is initialised, and not used again.
        unsafe { DeleteProcThreadAttributeList(self.list()) };
    }
}
