"""Tests Roomnight's charges and refunds against Stripe World, a third-party replica of Stripe."""

import dataclasses
import datetime
import json
import os
import socket
import subprocess
import threading
import time
import unittest
import urllib.error
import urllib.parse
import urllib.request
import uuid

import seahaven.http
import stripe
import uvicorn
from seahaven_stripe_world import world
from seahaven_stripe_world.http_api import handle

stripe.enable_telemetry = False
# The replica implements an older API version without `allowed_payment_method_types`, and it does
# not support redirects.
UNSUPPORTED_PARAMS = ("allowed_payment_method_types[]", "return_url")


def handle_without_unsupported_params(context, request):
    fields = [
        field
        for field in urllib.parse.parse_qsl(request.body.decode())
        if field[0] not in UNSUPPORTED_PARAMS
    ]
    headers = tuple(header for header in request.headers if header[0].lower() != "stripe-version")
    return handle(
        context,
        dataclasses.replace(request, body=urllib.parse.urlencode(fields).encode(), headers=headers),
    )


listener = socket.create_server(("127.0.0.1", 0))
BASE_URL = f"http://127.0.0.1:{listener.getsockname()[1]}/worlds/roomnight"
ENV = {**os.environ, "STRIPE_API_BASE": BASE_URL}
provider = stripe.StripeClient(os.environ["STRIPE_SECRET_KEY"], base_addresses={"api": BASE_URL}).v1


def call_api(method, path, body=None):
    headers = {
        "Authorization": f"Bearer {ENV['ROOMNIGHT_API_KEY']}",
        "Idempotency-Key": str(uuid.uuid4()),
    }
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(
        f"{ENV['ROOMNIGHT_URL']}/v1{path}", data, headers, method=method
    )
    try:
        return json.load(urllib.request.urlopen(request))
    except urllib.error.HTTPError as problem:
        with problem:
            return json.load(problem)


def wait_until(read, predicate):
    deadline = time.monotonic() + 30
    while not predicate(value := read()):
        assert time.monotonic() < deadline, value
        time.sleep(0.1)
    return value


def run_roomnight(*arguments):
    subprocess.run([ENV["ROOMNIGHT"], *arguments], env=ENV, check=True)


def date_from_today(days):
    return str(datetime.date.today() + datetime.timedelta(days))


def create_payment_method(card="visa"):
    """Returns a payment method id, as Stripe.js would in the guest's browser."""
    return provider.payment_methods.create({"type": "card", "card": {"token": f"tok_{card}"}}).id


def create_booking(plan="prepaid", card="visa"):
    room = {"room_type": "std", "rate_plan": plan, "adults": 2}
    quote = call_api(
        "POST",
        "/quotes",
        {
            "hotel": "inn",
            "check_in": date_from_today(5),
            "check_out": date_from_today(6),
            "rooms": [room],
        },
    )
    guest = {"name": "Test Guest", "email": "guest@example.com"}
    return call_api(
        "POST",
        "/bookings",
        {"quote_id": quote["id"], "guest": guest, "payment_method": create_payment_method(card)},
    )


def wait_for_booking(booking_id, **fields):
    return wait_until(
        lambda: call_api("GET", f"/bookings/{booking_id}"),
        lambda booking: fields.items() <= booking.items(),
    )


def setUpModule():
    app = seahaven.http.app(
        world, handle_without_unsupported_params, reset_options={"startup": {"livemode": False}}
    )
    replica = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    threading.Thread(target=replica.run, args=([listener],), daemon=True).start()
    server = subprocess.Popen(
        [ENV["ROOMNIGHT"], "serve"], env={**ENV, "RUST_LOG": "roomnight=warn"}
    )
    unittest.addModuleCleanup(server.wait)
    unittest.addModuleCleanup(server.terminate)
    wait_until(
        lambda: subprocess.call(["curl", "-fs", f"{ENV['ROOMNIGHT_URL']}/readyz"]),
        lambda status: status == 0,
    )

    call_api(
        "PUT",
        "/hotels/inn",
        {"name": "Inn", "city": "Porto", "country": "PT", "time_zone": "UTC", "currency": "EUR"},
    )
    plans = {
        "prepaid": {"type": "prepaid"},
        "deposit": {"type": "deposit", "percent": "30"},
        "later": {"type": "pay_at_hotel"},
    }
    for code, payment in plans.items():
        call_api("PUT", f"/hotels/inn/rate-plans/{code}", {"name": code, "payment": payment})
    room_type = {
        "name": "Room",
        "max_guests": 2,
        "rooms": 50,
        "base_prices": dict.fromkeys(plans, 10000),
    }
    call_api("PUT", "/hotels/inn/room-types/std", room_type)


class StripeClientTest(unittest.TestCase):
    def assert_provider_amounts(self, booking, received, refunded):
        intents = [payment["provider_id"] for payment in booking["payments"] if payment["amount"]]
        self.assertEqual(
            [provider.payment_intents.retrieve(intent).amount_received for intent in intents],
            received,
        )
        refunds = [
            refund
            for intent in intents
            for refund in provider.refunds.list({"payment_intent": intent}).data
        ]
        self.assertEqual(sum(refund.amount for refund in refunds), refunded)

    def test_a_booking_is_changed_and_cancelled(self):
        booking_id = create_booking()["id"]
        longer = call_api(
            "POST",
            "/quotes",
            {
                "booking_id": booking_id,
                "check_in": date_from_today(5),
                "check_out": date_from_today(7),
            },
        )
        call_api(
            "POST",
            f"/bookings/{booking_id}/modifications",
            {"quote_id": longer["id"], "payment_method": create_payment_method()},
        )
        call_api("POST", f"/bookings/{booking_id}/refunds", {"amount": 1500, "reason": "noise"})
        call_api("POST", f"/bookings/{booking_id}/cancellation", {})
        self.assert_provider_amounts(
            wait_for_booking(booking_id, status="cancelled", refunded=20000), [10000, 10000], 20000
        )

    def test_a_decline_is_reported_and_its_intent_is_cancelled(self):
        problem = create_booking(card="visa_chargeDeclinedInsufficientFunds")
        self.assertEqual(
            (problem.get("code"), problem.get("decline_code")),
            ("PAYMENT_DECLINED", "insufficient_funds"),
        )
        intent = wait_for_booking(problem["booking_id"], status="payment_failed")["payments"][0][
            "provider_id"
        ]
        wait_until(
            lambda: provider.payment_intents.retrieve(intent).status,
            lambda status: status == "canceled",
        )

    def test_a_deposit_saves_the_card_for_the_balance(self):
        booking_id = create_booking("deposit")["id"]
        call_api("POST", f"/bookings/{booking_id}/payments", {"amount": 7000})
        self.assert_provider_amounts(wait_for_booking(booking_id, paid=10000), [3000, 7000], 0)

    def test_a_guarantee_saves_the_card_and_charges_nothing(self):
        booking_id = create_booking("later")["id"]
        wait_for_booking(booking_id, status="confirmed", paid=0)
        call_api("POST", f"/bookings/{booking_id}/payments", {"amount": 10000})
        self.assert_provider_amounts(wait_for_booking(booking_id, paid=10000), [10000], 0)

    def test_reconciliation_finds_a_refund_from_the_dashboard(self):
        booking = create_booking()
        provider.refunds.create(
            {"payment_intent": booking["payments"][0]["provider_id"], "amount": 2000}
        )
        run_roomnight("reconcile")
        wait_for_booking(booking["id"], refunded=2000)
        run_roomnight("audit")


unittest.main()
