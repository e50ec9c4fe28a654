use precedent_proto::incident_service_server::IncidentService;
use precedent_proto::{self as pb};
use tonic::{Request, Response};

use super::{Api, Reply};
use crate::work::blocking;

#[tonic::async_trait]
impl IncidentService for Api {
    async fn list_incidents(
        &self,
        request: Request<pb::ListIncidentsRequest>,
    ) -> Reply<pb::ListIncidentsResponse> {
        let node = self.node.clone();
        let listed = blocking(move || node.incidents(request.get_ref())).await?;
        Ok(Response::new(listed))
    }
}
