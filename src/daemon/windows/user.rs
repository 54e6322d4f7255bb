//! Who this user is, and what is theirs.

use std::ffi::c_void;
use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, GetSecurityInfo, SDDL_REVISION_1,
    SE_KERNEL_OBJECT,
};
use windows_sys::Win32::Security::{
    GetTokenInformation, OWNER_SECURITY_INFORMATION, PSID, SECURITY_ATTRIBUTES, TOKEN_INFORMATION_CLASS, TOKEN_QUERY,
    TOKEN_USER, TokenElevation, TokenUser,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

/// Memory that the system has allocated for us.
struct Local(*mut c_void);

impl Drop for Local {
    fn drop(&mut self) {
        // SAFETY: it is null, or came from a call that asks for `LocalFree`.
        unsafe { LocalFree(self.0) };
    }
}

pub fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// This user's security identifier, such as `S-1-5-21-...`.
pub fn current() -> io::Result<String> {
    // Aligned for `TOKEN_USER`, with room for it and the longest identifier, of 68 bytes.
    let mut answer = [0_u64; 32];
    ask_token(TokenUser, &mut answer)?;
    // SAFETY: the answer begins with a `TOKEN_USER`, whose identifier lies further on in it.
    unsafe { describe((*answer.as_ptr().cast::<TOKEN_USER>()).User.Sid) }
}

fn is_elevated() -> io::Result<bool> {
    let mut answer = [0_u32];
    ask_token(TokenElevation, &mut answer).map(|()| answer != [0])
}

fn ask_token<Word: Into<u64>>(question: TOKEN_INFORMATION_CLASS, answer: &mut [Word]) -> io::Result<()> {
    let (mut token, mut length) = (null_mut(), 0);
    // SAFETY: the token is ours to close; the answer, of plain numbers, is written within its size.
    unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let (token, size) = (OwnedHandle::from_raw_handle(token), size_of_val(answer) as u32);
        check(GetTokenInformation(token.as_raw_handle(), question, answer.as_mut_ptr().cast(), size, &mut length))
    }
}

/// # Safety
/// `sid` must point to a security identifier.
unsafe fn describe(sid: PSID) -> io::Result<String> {
    let mut text = null_mut();
    // SAFETY: on success `text` is a string that ends with a NUL.
    unsafe {
        check(ConvertSidToStringSidW(sid, &mut text))?;
        let _text = Local(text.cast());
        let units: Vec<u16> = (0..).map(|index| *text.add(index)).take_while(|&unit| unit != 0).collect();
        Ok(String::from_utf16_lossy(&units))
    }
}

pub fn require_owned(pipe: RawHandle) -> io::Result<()> {
    let (mut owner, mut descriptor, kind) = (null_mut(), Local(null_mut()), OWNER_SECURITY_INFORMATION);
    // SAFETY: `owner` points into `descriptor`, which lives to the end of this function.
    let owner = unsafe {
        let (group, dacl, sacl) = (null_mut(), null_mut(), null_mut());
        match GetSecurityInfo(pipe, SE_KERNEL_OBJECT, kind, &mut owner, group, dacl, sacl, &mut descriptor.0) {
            0 => describe(owner)?,
            code => return Err(io::Error::from_raw_os_error(code as i32)),
        }
    };
    if owner == current()? {
        return Ok(());
    }
    Err(io::Error::new(io::ErrorKind::PermissionDenied, format!("it belongs to another user ({owner})")))
}

/// A security descriptor: owned by this user, who may do anything, while nobody else may do a thing.
pub struct OnlyThisUser(Local);

impl OnlyThisUser {
    pub fn new() -> io::Result<Self> {
        let user = current()?;
        // An elevated daemon would run anything, elevated, for the user's ordinary programs.
        let label = if is_elevated()? { "S:(ML;;NWNR;;;HI)" } else { "" };
        let text: Vec<u16> = format!("O:{user}D:P(A;;GA;;;{user}){label}\0").encode_utf16().collect();
        let mut made = Local(null_mut());
        // SAFETY: the text ends with a NUL.
        check(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                text.as_ptr(),
                SDDL_REVISION_1,
                &mut made.0,
                null_mut(),
            )
        })?;
        Ok(Self(made))
    }

    /// Valid for as long as `self`.
    pub fn attributes(&self) -> SECURITY_ATTRIBUTES {
        let length = size_of::<SECURITY_ATTRIBUTES>() as u32;
        SECURITY_ATTRIBUTES { nLength: length, lpSecurityDescriptor: self.0.0, bInheritHandle: 0 }
    }
}
