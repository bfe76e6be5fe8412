//! SPNEGO tokens from MIT Kerberos's GSSAPI library (RFC 2744), which is loaded on first use.

use std::ffi::{CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use combwise_core::{Context, Error, Result};
use libloading::Library;

const LIBRARY: &str = "libgssapi_krb5.so.2";

const KERBEROS: &[u8] = b"\x2a\x86\x48\x86\xf7\x12\x01\x02\x02";
const SPNEGO: &[u8] = b"\x2b\x06\x01\x05\x05\x02";
const PRINCIPAL_NAME: &[u8] = b"\x2a\x86\x48\x86\xf7\x12\x01\x02\x02\x01";
const SERVICE_NAME: &[u8] = b"\x2a\x86\x48\x86\xf7\x12\x01\x02\x01\x04";

const ERROR_BITS: u32 = 0xffff_0000;
const INITIATE: c_int = 1;
const GENERAL_STATUS: c_int = 1;
const MECHANISM_STATUS: c_int = 2;

type Handle = *mut c_void;
type Unused = *mut c_void;
type Minor = *mut u32;
type Release = unsafe extern "C" fn(Minor, *mut Handle) -> u32;

/// The layout of a buffer, a set of mechanisms and, with a narrower count, an OID and a store.
#[repr(C)]
struct Counted<N, T>(N, *const T);
type Buffer = Counted<usize, u8>;
type Oid = Counted<u32, u8>;
type Store = Counted<u32, [*const c_char; 2]>;

#[rustfmt::skip]
struct Gss {
    import_name: unsafe extern "C" fn(Minor, *const Buffer, *const Oid, *mut Handle) -> u32,
    acquire_cred_from: unsafe extern "C" fn(
        Minor, Handle, u32, *const Counted<usize, Oid>, c_int, *const Store, *mut Handle, Unused, Unused,
    ) -> u32,
    init_sec_context: unsafe extern "C" fn(
        Minor, Handle, *mut Handle, Handle, *const Oid, u32, u32, Unused, Unused, Unused, *mut Buffer,
        Unused, Unused,
    ) -> u32,
    display_status: unsafe extern "C" fn(Minor, u32, c_int, *const Oid, *mut u32, *mut Buffer) -> u32,
    delete_sec_context: unsafe extern "C" fn(Minor, *mut Handle, Unused) -> u32,
    release_buffer: unsafe extern "C" fn(Minor, *mut Buffer) -> u32,
    release_name: Release,
    release_cred: Release,
    /// Keeps the functions loaded.
    _library: Library,
}

/// A name or a credential, or null for the default one.
struct Owned(Handle, Release);

/// The first and only token for `HTTP/host`.
///
/// With a keytab, tickets are kept in memory, apart from the JVM's and the user's. The library
/// fetches new ones from it once half their life is over.
pub(super) fn token(host: &str, keytab: Option<&Path>, principal: Option<&str>) -> Result<Vec<u8>> {
    // Held throughout, because fetching new tickets empties the cache that all threads share.
    static GSS: Mutex<Option<Gss>> = Mutex::new(None);
    let mut loaded = combwise_core::lock(&GSS);
    let gss = match &mut *loaded {
        Some(gss) => gss,
        empty => empty.insert(Gss::load().context(|| "install libgssapi-krb5-2 or krb5-libs")?),
    };
    let mut store = Vec::new();
    if let Some(keytab) = keytab {
        // The library would only say that it has no credentials.
        std::fs::File::open(keytab).context(|| keytab.display())?;
        let cache =
            format!("MEMORY:combwise {} {}", keytab.display(), principal.unwrap_or_default());
        for (key, value) in
            [(c"client_keytab", format!("FILE:{}", keytab.display())), (c"ccache", cache)]
        {
            store.push((key, CString::new(value).map_err(Error::new)?));
        }
    }
    let store: Vec<_> = store.iter().map(|(key, value)| [key.as_ptr(), value.as_ptr()]).collect();
    // Hive's principal is only a default, and says nothing of whose tickets are in the cache.
    let client = match principal.filter(|_| keytab.is_some()) {
        Some(principal) => gss.name(principal, PRINCIPAL_NAME)?,
        None => Owned(null_mut(), gss.release_name),
    };
    let source = || match keytab {
        Some(keytab) => format!("{} in {}", principal.unwrap_or("the first key"), keytab.display()),
        None => "the ticket cache (run kinit, or set combwise.kerberos.keytab)".to_owned(),
    };
    // Kerberos alone first, because SPNEGO hides why it has no credentials.
    gss.credential(&client, KERBEROS, &store).context(source)?;
    let credential = gss.credential(&client, SPNEGO, &store).context(source)?;
    gss.first_token(&credential, &gss.name(&format!("HTTP@{host}"), SERVICE_NAME)?)
}

impl Gss {
    fn load() -> Result<Self, libloading::Error> {
        // SAFETY: this library's initialisers are safe on any thread, and each field's type is the
        // signature in gssapi.h or gssapi_ext.h.
        unsafe {
            let library = Library::new(LIBRARY)?;
            Ok(Self {
                import_name: *library.get(b"gss_import_name")?,
                acquire_cred_from: *library.get(b"gss_acquire_cred_from")?,
                init_sec_context: *library.get(b"gss_init_sec_context")?,
                display_status: *library.get(b"gss_display_status")?,
                delete_sec_context: *library.get(b"gss_delete_sec_context")?,
                release_buffer: *library.get(b"gss_release_buffer")?,
                release_name: *library.get(b"gss_release_name")?,
                release_cred: *library.get(b"gss_release_cred")?,
                _library: library,
            })
        }
    }

    fn name(&self, text: &str, kind: &'static [u8]) -> Result<Owned> {
        let mut name = Owned(null_mut(), self.release_name);
        let text = Counted(text.len(), text.as_ptr());
        // SAFETY: every pointer outlives the call, which copies the text.
        self.check(|minor| unsafe { (self.import_name)(minor, &text, &oid(kind), &mut name.0) })?;
        Ok(name)
    }

    fn credential(
        &self,
        client: &Owned,
        mechanism: &'static [u8],
        store: &[[*const c_char; 2]],
    ) -> Result<Owned> {
        let mut credential = Owned(null_mut(), self.release_cred);
        let mechanism = oid(mechanism);
        let mechanisms = Counted(1, &raw const mechanism);
        let entries = Counted(store.len() as u32, store.as_ptr());
        let store = if store.is_empty() { null() } else { &raw const entries };
        let (out, none) = (&raw mut credential.0, null_mut());
        // SAFETY: every pointer outlives the call, and the null ones are optional.
        self.check(|minor| unsafe {
            (self.acquire_cred_from)(
                minor,
                client.0,
                0,
                &mechanisms,
                INITIATE,
                store,
                out,
                none,
                none,
            )
        })?;
        Ok(credential)
    }

    /// Asks for no flags, so our tickets are never delegated.
    #[rustfmt::skip]
    fn first_token(&self, credential: &Owned, service: &Owned) -> Result<Vec<u8>> {
        let (mut context, mut token, none) = (null_mut(), Counted(0, null()), null_mut());
        // SAFETY: every pointer outlives the call, and the null ones are optional.
        let done = self.check(|minor| unsafe {
            (self.init_sec_context)(
                minor, credential.0, &mut context, service.0, &oid(SPNEGO), 0, 0, none, none, none,
                &mut token, none, none,
            )
        });
        // SAFETY: the context is the library's or null, and is not used again.
        unsafe { (self.delete_sec_context)(&mut 0, &mut context, none) };
        let token = self.take(token);
        done.map(|()| token)
    }

    fn check(&self, call: impl FnOnce(Minor) -> u32) -> Result<()> {
        let mut minor = 0;
        let major = call(&mut minor);
        if major & ERROR_BITS == 0 {
            return Ok(());
        }
        let (status, kind) =
            if minor == 0 { (major, GENERAL_STATUS) } else { (minor, MECHANISM_STATUS) };
        let mut text = Counted(0, null());
        // SAFETY: every pointer outlives the call, and null stands for the default mechanism.
        unsafe { (self.display_status)(&mut 0, status, kind, null(), &mut 0, &mut text) };
        Err(Error::new(String::from_utf8_lossy(&self.take(text)).trim_end_matches('\0')))
    }

    /// Copies and frees a buffer that the library has filled.
    fn take(&self, mut buffer: Buffer) -> Vec<u8> {
        if buffer.1.is_null() {
            return Vec::new();
        }
        // SAFETY: the library allocated this many bytes, and they are not read after the release.
        unsafe {
            let bytes = std::slice::from_raw_parts(buffer.1, buffer.0).to_vec();
            (self.release_buffer)(&mut 0, &mut buffer);
            bytes
        }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the function is the one for this kind of handle, and accepts null.
        unsafe { (self.1)(&mut 0, &mut self.0) };
    }
}

fn oid(bytes: &'static [u8]) -> Oid {
    Counted(bytes.len() as u32, bytes.as_ptr())
}
