//! The calls to time, one per line. `Property::expand_placeholders` replaces the `$` placeholders.

const API: &str = r#"
GET /bookings
GET /bookings?hotel=$hotel
GET /bookings?hotel=$hotel&status=held
GET /bookings?status=no_show
GET /bookings?q=$reference
GET /bookings/$booking
GET /bookings/$booking/history
GET /bookings/$booking/cancellation
PATCH /bookings/$booking {"guest": {"name": "Guest $counter", "email": "guest@example.com"}}
POST /bookings/$booking/credits {"amount": 1, "reason": "noise"}
GET /operations/$operation
GET /cases
GET /events
POST /erasures {"email": "nobody@example.com"}
PUT /exchange-rates/EUR/USD {"rate": "1.$counter"}
GET /exchange-rates
GET /hotels
GET /hotels/$hotel
PUT /hotels/$hotel {"name": "Inn $counter", "city": "Lisboa", "country": "PT", "time_zone": "UTC", "currency": "EUR"}
GET /hotels/$hotel/room-types
PUT /hotels/$hotel/room-types/std {"name": "Room $counter", "max_guests": 4}
GET /hotels/$hotel/rate-plans
PUT /hotels/$hotel/rate-plans/flex {"name": "Flex $counter"}
PUT /hotels/$hotel/allotments/ota {"channel": "ota$counter", "room_type": "std", "rooms": 1, "type": "cap"}
PUT /hotels/$hotel/promo-codes/SPRING {"percent": "10", "max_uses": $counter}
GET /hotels/$hotel/offers?check_in=$today&check_out=$in_a_week&adults=2
GET /hotels/$hotel/calendar?from=$today&through=$in_a_year
GET /hotels/$hotel/inventory?from=$today&through=$in_a_year
GET /hotels/$hotel/rates?from=$today&through=$in_a_year
GET /hotels/$hotel/imports/calendar?from=$today&through=$in_a_year
GET /hotels/$hotel/shortages?from=$today&through=$in_a_year
GET /hotels/$hotel/rooms
GET /hotels/$hotel/rooms/0
PUT /hotels/$hotel/rooms/0 {"room_types": ["std"]}
PUT /hotels/$hotel/rooms/0/housekeeping {"status": "clean"}
PUT /hotels/$hotel/rooms/0/out-of-order {"periods": []}
GET /hotels/$hotel/reviews
GET /hotels/$hotel/waitlist
GET /hotels/$hotel/reports/occupancy?from=$a_year_ago&through=$today
GET /hotels/$hotel/reports/lead-time?from=$a_year_ago&through=$today
GET /hotels/$hotel/reports/cancellations?from=$a_year_ago&through=$today
GET /hotels/$hotel/reports/no-shows?from=$a_year_ago&through=$today
GET /hotels/$hotel/reports/holds?from=$a_year_ago&through=$today
GET /hotels/$hotel/reports/changes?from=$a_year_ago&through=$today
GET /hotels/$hotel/reports/funnel?from=$a_year_ago&through=$today
GET /hotels/$hotel/sync
GET /hotels/$hotel/sync/bookings
POST /hotels/$hotel/sync/batches {"cursor": $counter, "inventory": [{"room_type": "std", "from": "$today", "through": "$in_a_year", "rooms": $counter}]}
POST /hotels/$hotel/sync/ota <OTA_HotelInvCountNotifRQ><Inventories HotelCode="$hotel"><Inventory><StatusApplicationControl Start="$today" End="$in_a_year" InvTypeCode="std"/><InvCounts><InvCount CountType="2" Count="$counter"/></InvCounts></Inventory></Inventories></OTA_HotelInvCountNotifRQ>
GET /webhook-endpoints"#;

const CONSOLE: &str = "
console /cases
console /in-flight
console /account
console /hotels
console /bookings/$booking
console /bookings/$booking/history.json
console /bookings/$booking/cancel
console /bookings/$booking/change
console /bookings/$booking/refund
console /bookings/$booking/assign
console /hotels/$hotel/today
console /hotels/$hotel/calendar
console /hotels/$hotel/calendar/rates
console /hotels/$hotel/rack
console /hotels/$hotel/housekeeping
console /hotels/$hotel/waitlist
console /hotels/$hotel/book
console /hotels/$hotel/reports
console /hotels/$hotel/imports
console /hotels/$hotel/setup
console /hotels/$hotel/setup/rate-plans/flex";

const COMMANDS: &str = "
roomnight booking show $booking
roomnight booking history $booking
roomnight booking quote --hotel $hotel --check-in $today --check-out $in_a_week --room std:flex
roomnight export calendar --hotel $hotel --from $today --through $in_a_year
roomnight import calendar --hotel $hotel $calendar
roomnight keys list
roomnight staff list
roomnight migrate
roomnight reconcile
roomnight replay --booking $booking
roomnight replay --running
roomnight overbooking --rooms $rooms --no-shows 4 --cancellations 3 --rate 12000 --walk-cost 30000
roomnight audit";

pub fn iter_calls() -> impl Iterator<Item = &'static str> {
    [API, CONSOLE, COMMANDS].into_iter().flat_map(|calls| calls.trim().lines())
}
