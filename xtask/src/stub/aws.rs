//! AWS, in its JSON, query and REST protocols.

use serde_json::{Value, json};

use super::http::{Request, Response};
use super::{Answer, HTTP, World, authority};

const IDENTITY: &str = "<GetCallerIdentityResponse><GetCallerIdentityResult>\
    <Arn>arn:aws:iam::123456789012:user/lab</Arn><UserId>lab</UserId>\
    <Account>123456789012</Account></GetCallerIdentityResult></GetCallerIdentityResponse>";

const HOSTED_ZONE: &str = "<Result><HostedZone><Id>lab</Id><Name>example.test.</Name></HostedZone></Result>";

pub fn is_read_operation(operation: &str) -> bool {
    let operation = operation.to_lowercase();
    ["describe", "get", "list", "head", "search", "batchget"].iter().any(|verb| operation.starts_with(verb))
}

pub(super) fn answer(request: &Request, world: &World) -> Answer {
    let action = (request.body.split('&')).find_map(|pair| pair.strip_prefix("Action="));
    let target = request.header("x-amz-target").rsplit_once('.');
    let operation = action.or(target.map(|(_service, operation)| operation));
    match operation {
        Some("GetCallerIdentity") => return Answer::Routine(Response::xml(200, IDENTITY.into())),
        // WAF Classic fetches a token before each write.
        Some("GetChangeToken") => {
            return Answer::Routine(Response::json(200, json!({"ChangeToken": "lab"})));
        }
        Some("ValidateStateMachineDefinition") => {
            return Answer::Routine(Response::json(200, json!({"result": "OK"})));
        }
        Some("DescribeEndpoints") if request.header("x-amz-target").starts_with("Timestream") => {
            let endpoint = json!({"Address": authority(HTTP), "CachePeriodInMinutes": 60});
            return Answer::Routine(Response::json(200, json!({"Endpoints": [endpoint]})));
        }
        _ => {}
    }
    let signature = request.header("authorization");
    let speaks_xml =
        action.is_some() || ["/s3/", "/cloudfront/", "/route53/"].iter().any(|service| signature.contains(service));
    let error = |status, code: &str| {
        if speaks_xml {
            let error = format!("<Error><Code>{code}</Code><Message>stub</Message></Error>");
            Response::xml(status, format!("<ErrorResponse>{error}</ErrorResponse>"))
        } else {
            Response::json(status, json!({"__type": code, "message": "stub"}))
        }
    };
    let reads = matches!(&*request.method, "GET" | "HEAD")
        || request.method == "POST" && is_read_operation(operation.unwrap_or(request.last_segment()));
    if !reads {
        return Answer::Write(error(400, "RefusedByStub"));
    }
    Answer::Read(match (world.find(request), action) {
        (None, _) => error(404, "ResourceNotFoundException"),
        (Some(_), Some(action)) => Response::xml(
            200,
            format!("<{action}Response>{}<{action}Result></{action}Result></{action}Response>", ec2_items(action)),
        ),
        (Some(_), None) if request.path.contains("/hostedzone/") => Response::xml(200, HOSTED_ZONE.into()),
        (Some(_), None) if speaks_xml => Response::xml(200, "<Result></Result>".into()),
        (Some(_), None) => Response::json(200, json_object(operation.unwrap_or_default())),
    })
}

/// What is read before a web ACL is written back.
fn json_object(operation: &str) -> Value {
    match operation {
        "GetWebACL" => {
            let visibility =
                json!({"MetricName": "lab", "CloudWatchMetricsEnabled": true, "SampledRequestsEnabled": true});
            let list =
                json!({"Name": "lab", "Id": "lab", "DefaultAction": {"Allow": {}}, "VisibilityConfig": visibility});
            json!({"WebACL": list, "LockToken": "lab"})
        }
        _ => json!({}),
    }
}

/// What creating an instance looks up first.
fn ec2_items(action: &str) -> &'static str {
    match action {
        "DescribeImages" => {
            "<imagesSet><item><imageId>ami-lab</imageId><imageState>available</imageState>\
            <rootDeviceType>ebs</rootDeviceType><rootDeviceName>/dev/sda1</rootDeviceName>\
            <blockDeviceMapping><item><deviceName>/dev/sda1</deviceName><ebs/></item>\
            </blockDeviceMapping></item></imagesSet>"
        }
        "DescribeInstanceTypes" => {
            "<instanceTypeSet><item><instanceType>t3.micro</instanceType>\
            <burstablePerformanceSupported>true</burstablePerformanceSupported></item></instanceTypeSet>"
        }
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_post_reads_or_writes_by_its_operation() {
        let post = |body: &str| {
            let request = Request { method: "POST".into(), body: body.into(), ..Request::default() };
            answer(&request, &World::Nothing)
        };
        assert!(matches!(post("Action=DescribeVpcs&V=1"), Answer::Read(_)));
        assert!(matches!(post("Action=CreateVpc&V=1"), Answer::Write(_)));
        assert!(matches!(post("Action=GetCallerIdentity"), Answer::Routine(_)));
    }
}
