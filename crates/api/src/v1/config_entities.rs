//! Routes for a hotel's room types, rate plans, allotments, room groups and promo codes.

use axum::{Json, extract::State};
use roomnight_domain::{
    hotel::{Allotment, ConfigEntity, PromoCode, RatePlan, RoomGroup, RoomType},
    types::Code,
};
use roomnight_ledger::{Page, WithCode};
use utoipa_axum::routes;

use super::{PageQuery, PutResult, Result, Routes, build_put_response};
use crate::{
    App,
    extract::{Auth, Body, Path, Query},
};

/// Generates the handlers of each entity, because utoipa needs a non-generic function per route.
macro_rules! define_entity_routes {
    ($(
        $entity:ident, $name:literal, $collection_path:literal, $item_path:literal:
        $list:ident, $get:ident, $put:ident $(, $delete:ident)?;
    )*) => {
        pub(super) fn routes() -> Routes {
            Routes::new()$(.routes(routes!($list)).routes(routes!($get, $put $(, $delete)?)))*
        }
        $(
            #[utoipa::path(
                get, path = $collection_path, tag = "Hotels", summary = concat!("List the ", $name, "s"),
                params(("hotel" = Code, Path), PageQuery), responses((status = 200, body = Page<WithCode<$entity>>))
            )]
            async fn $list(
                State(app): State<App>,
                Auth(caller): Auth,
                Path(hotel): Path<Code>,
                Query(page): Query<PageQuery>,
            ) -> Result<Json<Page<WithCode<$entity>>>> {
                Ok(Json(app.ledger().hotel_config().list_entities(&caller, &hotel, &page.into()).await?))
            }

            #[utoipa::path(
                get, path = $item_path, tag = "Hotels", summary = concat!("Read one ", $name),
                params(("hotel" = Code, Path), ("code" = Code, Path)), responses((status = 200, body = WithCode<$entity>))
            )]
            async fn $get(
                State(app): State<App>,
                Auth(caller): Auth,
                Path((hotel, code)): Path<(Code, Code)>,
            ) -> Result<Json<WithCode<$entity>>> {
                Ok(Json(app.ledger().hotel_config().get_entity(&caller, &hotel, &code).await?))
            }

            #[utoipa::path(
                put, path = $item_path, tag = "Hotels", summary = concat!("Create or replace one ", $name),
                params(("hotel" = Code, Path), ("code" = Code, Path)), request_body = $entity,
                responses((status = 201, body = WithCode<$entity>), (status = 200, body = WithCode<$entity>))
            )]
            async fn $put(
                State(app): State<App>,
                Auth(caller): Auth,
                Path((hotel, code)): Path<(Code, Code)>,
                Body(entity): Body<$entity>,
            ) -> PutResult<$entity> {
                let written = app.ledger().hotel_config().put_entity(&caller, &hotel, &code, &entity).await?;
                build_put_response(written, $entity::normalize_code(&code), entity)
            }

            $(
                #[utoipa::path(
                    delete, path = $item_path, tag = "Hotels", summary = concat!("Delete one ", $name),
                    params(("hotel" = Code, Path), ("code" = Code, Path)), responses((status = 200, body = WithCode<$entity>))
                )]
                async fn $delete(
                    State(app): State<App>,
                    Auth(caller): Auth,
                    Path((hotel, code)): Path<(Code, Code)>,
                ) -> Result<Json<WithCode<$entity>>> {
                    Ok(Json(app.ledger().hotel_config().remove_entity(&caller, &hotel, &code).await?))
                }
            )?
        )*
    };
}

define_entity_routes! {
    RoomType, "room type", "/v1/hotels/{hotel}/room-types", "/v1/hotels/{hotel}/room-types/{code}":
        list_room_types, get_room_type, put_room_type;
    RatePlan, "rate plan", "/v1/hotels/{hotel}/rate-plans", "/v1/hotels/{hotel}/rate-plans/{code}":
        list_rate_plans, get_rate_plan, put_rate_plan;
    Allotment, "allotment", "/v1/hotels/{hotel}/allotments", "/v1/hotels/{hotel}/allotments/{code}":
        list_allotments, get_allotment, put_allotment, delete_allotment;
    RoomGroup, "room group", "/v1/hotels/{hotel}/room-groups", "/v1/hotels/{hotel}/room-groups/{code}":
        list_room_groups, get_room_group, put_room_group, delete_room_group;
    PromoCode, "promo code", "/v1/hotels/{hotel}/promo-codes", "/v1/hotels/{hotel}/promo-codes/{code}":
        list_promo_codes, get_promo_code, put_promo_code, delete_promo_code;
}
