//! Azure's sign-in, Resource Manager and Microsoft Graph.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use super::http::{Request, Response};
use super::{Answer, HTTPS, UUID, World, authority, with_defaults};

pub const LISTED_CLOUD: &str = "global";

pub(super) fn answer(request: &Request, world: &World) -> Answer {
    let routine = |body| Answer::Routine(Response::json(200, body));
    let error = |status, code| Response::json(status, json!({"error": {"code": code, "message": "stub"}}));
    let last = request.last_segment().to_lowercase();
    if request.path == "/metadata/endpoints" {
        let lists_clouds = !request.query.contains("2022-");
        return routine(if lists_clouds {
            json!([cloud(LISTED_CLOUD), cloud("AzureCloud")])
        } else {
            cloud("AzureCloud")
        });
    }
    if request.path.contains("/oauth2/") {
        return routine(token());
    }
    if last == "rolemanagementpolicyassignments" {
        let policy = format!("Group_{UUID}_{UUID}");
        return routine(json!({"value": [{"id": format!("{policy}_member"), "policyId": policy}]}));
    }
    if last == "serviceprincipals" && request.query.contains(UUID) {
        return routine(
            json!({"value": [{"id": UUID, "objectId": UUID, "appId": UUID, "objectType": "ServicePrincipal"}]}),
        );
    }
    if last.contains("checknameavailability") {
        return routine(json!({"nameAvailable": true}));
    }
    if !matches!(&*request.method, "GET" | "HEAD") && !last.starts_with("list") {
        return Answer::Write(error(400, "RefusedByStub"));
    }
    Answer::Read(match world.find(request) {
        Some(object) => Response::json(200, with_defaults(object, any_object(request))),
        None => error(404, "ResourceNotFound"),
    })
}

fn any_object(request: &Request) -> Value {
    if !request.path.starts_with("/subscriptions") {
        let id = if request.last_segment().contains(UUID) { request.last_segment() } else { UUID };
        return json!({"id": id, "value": [], "rules": []});
    }
    let object = json!({ "id": request.path,
        "name": request.last_segment(),
        "location": "westeurope",
        "properties": {"provisioningState": "Succeeded"},
        "value": [],
    });
    with_defaults(particulars(request), object)
}

/// What the creation of a child needs to find in its parent.
fn particulars(request: &Request) -> Value {
    let path = request.path.to_lowercase();
    let collection = path.rsplit('/').nth(1).unwrap_or_default();
    let plan = format!("/subscriptions/{UUID}/resourceGroups/lab/providers/Microsoft.Web/serverfarms/lab");
    match collection {
        "serverfarms" if request.last_segment() == "flex" => json!({"sku": {"name": "FC1", "tier": "FlexConsumption"}}),
        "serverfarms" => json!({"kind": "app", "sku": {"name": "S1", "tier": "Standard"}}),
        "sites" | "slots" => json!({"kind": "app", "properties": {"serverFarmId": plan, "siteConfig": {}}}),
        "managedclusters" => {
            json!({"properties": {"agentPoolProfiles": [{"name": "lab", "type": "VirtualMachineScaleSets"}]}})
        }
        "vaults" => json!({"properties": {"vaultUri": format!("{HTTPS}/")}}),
        "configurationstores" => json!({"properties": {"endpoint": HTTPS}}),
        "securityalertpolicies" => json!({"properties": {"state": "Enabled"}}),
        "azurefirewalls" => {
            json!({"properties": {"applicationRuleCollections": [], "natRuleCollections": [], "networkRuleCollections": []}})
        }
        "spring" => json!({"sku": {"name": "E0", "tier": "Enterprise"}}),
        "tokens" => json!({"properties": {"credentials": {"passwords": []}}}),
        _ => json!({}),
    }
}

fn cloud(name: &str) -> Value {
    let host = authority(HTTPS);
    json!({
        "name": name,
        "authentication": {
            "loginEndpoint": HTTPS,
            "audiences": [HTTPS],
            "tenant": "common",
            "identityProvider": "AAD",
        },
        "resourceManager": HTTPS,
        "microsoftGraphResourceId": HTTPS,
        "graph": HTTPS,
        "graphAudience": HTTPS,
        "batch": HTTPS,
        "gallery": HTTPS,
        "suffixes": {"keyVaultDns": host, "storage": host, "synapseAnalytics": host},
    })
}

/// The same cloud, for providers that read it from the file that `AZURE_ENVIRONMENT_FILEPATH` names.
pub fn environment_file() -> Value {
    let (url, host) = (format!("{HTTPS}/"), authority(HTTPS));
    json!({
        "name": "AzurePublicCloud",
        "resourceManagerEndpoint": url,
        "activeDirectoryEndpoint": url,
        "graphEndpoint": url,
        "keyVaultEndpoint": url,
        "batchManagementEndpoint": url,
        "tokenAudience": url,
        "storageEndpointSuffix": host,
        "keyVaultDNSSuffix": host,
        "resourceIdentifiers": {"storage": url, "keyVault": url, "synapse": url, "batch": url},
    })
}

/// A stand-in for `az`: one answer that holds the fields of every question.
pub fn command_line_tool() -> String {
    let answer = json!({
        "azure-cli": "2.60.0",
        "id": UUID, "objectId": UUID, "tenantId": UUID, "tenant": UUID, "isDefault": true,
        "environmentName": LISTED_CLOUD, "user": {"name": "lab", "type": "user"},
        "accessToken": token()["access_token"], "tokenType": "Bearer", "expiresOn": "2100-01-01 00:00:00.000000",
    });
    format!("#!/bin/sh\necho '{answer}'\n")
}

fn token() -> Value {
    let encode = |part: Value| URL_SAFE_NO_PAD.encode(part.to_string());
    let header = encode(json!({"alg": "none"}));
    let claims = encode(json!({"oid": UUID, "tid": UUID, "appid": UUID, "idtyp": "app"}));
    json!({
        "access_token": format!("{header}.{claims}.stub"),
        "token_type": "Bearer",
        "expires_in": 86_400,
        "expires_on": "4102444800",
    })
}
