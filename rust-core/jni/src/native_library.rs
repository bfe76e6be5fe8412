//! `io.combwise.bindings.NativeLibrary`.

use jni::EnvUnowned;
use jni::objects::JClass;
use jni::sys::jint;

/// Changes whenever a native signature or the layout of a batch does, here and in the Java class.
const ABI: jint = 4;

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_NativeLibrary_abi(_: EnvUnowned, _: JClass) -> jint {
    ABI
}
