//! Small things that the calls to Windows share.

use std::ffi::OsString;
use std::io;
use std::os::windows::ffi::OsStringExt;
use std::path::PathBuf;

use windows_sys::Win32::Foundation::MAX_PATH;
use windows_sys::Win32::System::SystemInformation::GetSystemWindowsDirectoryW;
use windows_sys::core::BOOL;

pub fn check(succeeded: BOOL) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

pub fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().chain([0]).collect()
}

/// Such as `C:\Windows`.
pub fn root() -> PathBuf {
    let mut path = [0; MAX_PATH as usize];
    // SAFETY: the length is the buffer's.
    let length = unsafe { GetSystemWindowsDirectoryW(path.as_mut_ptr(), MAX_PATH) };
    OsString::from_wide(path.get(..length as usize).unwrap_or_default()).into()
}
