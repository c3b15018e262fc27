//! Corrections for generated schemas that differ from what the API sends and accepts.

use serde_json::{Value, json};

pub(super) fn fix_schemas(document: &mut Value) {
    let original = document.clone();
    fix_node(document, &original);
}

fn fix_node(node: &mut Value, document: &Value) {
    if let Some(Value::Array(parts)) = node.get_mut("allOf") {
        parts.iter_mut().for_each(|part| fix_flattened_schema(part, document));
    }
    // An empty body is read as `{}`, so a body with no required fields is optional.
    if let Some(body) = node.get_mut("requestBody")
        && let Some(schema) = body.pointer("/content/application~1json/schema")
        && let schema = resolve_reference(schema, document)
        && schema["additionalProperties"] == false
        && schema["required"].is_null()
    {
        body["required"] = json!(false);
    }
    match node {
        Value::Object(fields) => fields.values_mut().for_each(|it| fix_node(it, document)),
        Value::Array(items) => items.iter_mut().for_each(|it| fix_node(it, document)),
        _ => {}
    }
}

/// Corrects one `part` of an `allOf`, which is a `#[serde(flatten)]` struct. It must allow the
/// fields of the other parts. If it is optional, its own fields are omitted and not `null`.
fn fix_flattened_schema(part: &mut Value, document: &Value) {
    if let Some([some, none]) = part["oneOf"].as_array().map(Vec::as_slice)
        && none["type"] == "null"
    {
        *part = remove_required(some, document);
    }
    if resolve_reference(part, document)["additionalProperties"] == false {
        *part = remove_keyword(resolve_reference(part, document), "additionalProperties");
    }
}

fn remove_required(schema: &Value, document: &Value) -> Value {
    let mut schema = remove_keyword(resolve_reference(schema, document), "required");
    if let Some(Value::Array(parts)) = schema.get_mut("allOf") {
        parts.iter_mut().for_each(|part| *part = remove_required(part, document));
    }
    schema
}

fn remove_keyword(schema: &Value, keyword: &str) -> Value {
    let keywords = schema.as_object().into_iter().flatten().filter(|(name, _)| *name != keyword);
    keywords.map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn resolve_reference<'a>(schema: &'a Value, document: &'a Value) -> &'a Value {
    let pointer = schema["$ref"].as_str().and_then(|reference| reference.strip_prefix('#'));
    pointer.and_then(|pointer| document.pointer(pointer)).unwrap_or(schema)
}
