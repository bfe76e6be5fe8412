//! `io.combwise.bindings.NativeHook`.

use std::sync::OnceLock;

use combwise_catalog::hook::{Hook, Options};
use combwise_catalog::metastore::Reader;
use combwise_core::{Context, Result};
use jni::objects::{JByteArray, JClass, JObject};
use jni::sys::{jboolean, jint};
use jni::{Env, EnvUnowned, jni_sig, jni_str};
use serde_json::Value;

use crate::guard::{Fallible, guard};
use crate::logger;

static HOOK: OnceLock<Hook> = OnceLock::new();

fn hook() -> Fallible<&'static Hook> {
    Ok(HOOK.get().ok_or("the hook has not started")?)
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_NativeHook_start<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    options: JByteArray<'local>,
    debug: jboolean,
) {
    guard(env, |env| {
        let options = read_options(&env.convert_byte_array(&options)?)?;
        logger::install(debug);
        HOOK.get_or_init(|| Hook::new(options));
        Ok(())
    })
}

/// Java writes the defaults as an object, not as pairs.
fn read_options(json: &[u8]) -> serde_json::Result<Options> {
    let mut options: serde_json::Map<String, Value> = serde_json::from_slice(json)?;
    if let Some(Value::Object(defaults)) = options.remove("defaults") {
        options.insert("defaults".into(), serde_json::to_value(Vec::from_iter(defaults))?);
    }
    serde_json::from_value(options.into())
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_NativeHook_record<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    change: JByteArray<'local>,
) {
    guard(env, |env| Ok(hook()?.record(&env.convert_byte_array(&change)?)?))
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_NativeHook_missed(
    env: EnvUnowned,
    _: JClass,
    lineage: jboolean,
) {
    guard(env, |_| hook().map(|hook| hook.missed(lineage)))
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_NativeHook_publish(env: EnvUnowned, _: JClass) {
    guard(env, |_| hook().map(Hook::publish))
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_NativeHook_repair<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    reader: JObject<'local>,
) {
    guard(env, |env| hook().map(|hook| hook.repair(&mut JavaReader { env, reader })))
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_NativeHook_stop(env: EnvUnowned, _: JClass) {
    guard(env, |_| hook().map(Hook::stop))
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_NativeHook_status<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
) -> JByteArray<'local> {
    guard(env, |env| Ok(env.byte_array_from_slice(&serde_json::to_vec(&hook()?.status()?)?)?))
}

#[unsafe(no_mangle)]
extern "system" fn Java_io_combwise_bindings_NativeHook_nextLogRecord<'local>(
    env: EnvUnowned<'local>,
    _: JClass<'local>,
    milliseconds: jint,
) -> JByteArray<'local> {
    guard(env, |env| {
        let record = logger::next(std::time::Duration::from_millis(milliseconds.try_into()?));
        Ok(env.byte_array_from_slice(record.unwrap_or_default().as_bytes())?)
    })
}

struct JavaReader<'a, 'local> {
    env: &'a mut Env<'local>,
    reader: JObject<'local>,
}

impl Reader for JavaReader<'_, '_> {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>> {
        // This native call lasts as long as the JVM, so each exchange frees its own references.
        let reply = self.env.with_local_frame(4, |env| -> jni::errors::Result<Vec<u8>> {
            let request = env.byte_array_from_slice(request)?;
            let signature = jni_sig!("(Ljava/lang/Object;)Ljava/lang/Object;");
            let arguments = [(&request).into()];
            let reply = env.call_method(&self.reader, jni_str!("apply"), signature, &arguments)?;
            let reply = env.cast_local::<JByteArray>(reply.l()?)?;
            env.convert_byte_array(&reply)
        });
        // No further call into Java is allowed while an exception is pending.
        self.env.exception_clear();
        reply.context(|| "calling the Java reader")
    }
}
