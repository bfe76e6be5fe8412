//! Copies JSON and lists of byte arrays across JNI.

use jni::Env;
use jni::objects::{JByteArray, JObjectArray};
use serde::de::DeserializeOwned;

use crate::guard::Fallible;

pub type Arrays<'local> = JObjectArray<'local, JByteArray<'local>>;

pub fn read_json<T: DeserializeOwned>(env: &Env, json: &JByteArray) -> Fallible<T> {
    Ok(serde_json::from_slice(&env.convert_byte_array(json)?)?)
}

pub fn read_all(env: &mut Env, arrays: &Arrays) -> Fallible<Vec<Vec<u8>>> {
    (0..arrays.len(env)?).map(|at| read_one(env, arrays, at)).collect()
}

pub fn read_one(env: &mut Env, arrays: &Arrays, at: usize) -> Fallible<Vec<u8>> {
    let element = arrays.get_element(env, at)?;
    let bytes = env.convert_byte_array(&element)?;
    env.delete_local_ref(element);
    Ok(bytes)
}

pub fn write_all<'local>(env: &mut Env<'local>, all: &[Vec<u8>]) -> Fallible<Arrays<'local>> {
    let arrays = JObjectArray::<JByteArray>::new(env, all.len(), JByteArray::null())?;
    for (at, bytes) in all.iter().enumerate() {
        let element = env.byte_array_from_slice(bytes)?;
        arrays.set_element(env, at, &element)?;
        env.delete_local_ref(element);
    }
    Ok(arrays)
}
