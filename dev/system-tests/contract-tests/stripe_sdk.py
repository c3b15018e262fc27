"""Tests the simulator's API and webhook signatures with Stripe's official SDK."""

import os
import queue
import threading
import unittest
import urllib.request
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer

import stripe

stripe.enable_telemetry = False
BASE_URL = os.environ["STRIPE_API_BASE"]
api = stripe.StripeClient(os.environ["STRIPE_SECRET_KEY"], base_addresses={"api": BASE_URL}).v1


def create_intent(card="visa", options=None, **extra_fields):
    fields = {
        "amount": 5000,
        "currency": "eur",
        "capture_method": "manual",
        "payment_method": f"pm_card_{card}",
    }
    return api.payment_intents.create(
        {**fields, "allowed_payment_method_types": ["card"], **extra_fields}, options
    )


def confirm_intent(created, **fields):
    return api.payment_intents.confirm(
        created.id, {"return_url": "http://127.0.0.1/back", **fields}
    )


def create_captured_intent(card="visa"):
    return api.payment_intents.capture(confirm_intent(create_intent(card)).id)


class SimulatorTest(unittest.TestCase):
    def assert_raises_error(self, error_type, call, *arguments, **fields):
        with self.assertRaises(error_type) as caught:
            call(*arguments, **fields)
        return caught.exception.error

    def test_authorize_then_capture_partially(self):
        created = create_intent(metadata={"booking_id": "bk_1"})
        self.assertEqual(
            (created.status, created.metadata["booking_id"]), ("requires_confirmation", "bk_1")
        )
        self.assertEqual(confirm_intent(created).amount_capturable, 5000)
        captured = api.payment_intents.capture(created.id, {"amount_to_capture": 3000})
        self.assertEqual((captured.status, captured.amount_received), ("succeeded", 3000))
        error = self.assert_raises_error(
            stripe.InvalidRequestError, api.payment_intents.cancel, created.id
        )
        self.assertEqual(error.code, "payment_intent_unexpected_state")
        charge = api.payment_intents.retrieve(
            created.id, {"expand": ["latest_charge"]}
        ).latest_charge
        self.assertIsInstance(charge, stripe.Charge)

    def test_a_decline_is_a_card_error(self):
        error = self.assert_raises_error(
            stripe.CardError, confirm_intent, create_intent("visa_chargeDeclinedInsufficientFunds")
        )
        self.assertEqual(error.decline_code, "insufficient_funds")
        self.assertEqual(error.payment_intent.status, "requires_payment_method")

    def test_a_challenge_redirects_and_can_be_cancelled(self):
        waiting = confirm_intent(create_intent("threeDSecure2Required"))
        self.assertTrue(waiting.next_action.redirect_to_url.url.startswith(BASE_URL))
        self.assertEqual(api.payment_intents.cancel(waiting.id).status, "canceled")

    def test_a_key_replays_and_rejects_other_parameters(self):
        key = {"idempotency_key": str(uuid.uuid4())}
        self.assertEqual(create_intent(options=key).id, create_intent(options=key).id)
        self.assert_raises_error(stripe.IdempotencyError, create_intent, options=key, amount=6000)

    def test_the_sdk_retries_a_lost_reply_and_refunds_once(self):
        payment = create_captured_intent()
        fault = b'{"call": "refund", "effect": "drop_reply", "times": 1}'
        urllib.request.urlopen(
            urllib.request.Request(
                f"{BASE_URL}/sim/faults", fault, {"Content-Type": "application/json"}
            )
        )
        api.refunds.create(
            {"payment_intent": payment.id, "amount": 1000}, {"max_network_retries": 2}
        )
        self.assertEqual(
            [refund.amount for refund in api.refunds.list({"payment_intent": payment.id}).data],
            [1000],
        )

    def test_refunds_page_newest_first_and_stop_at_the_payment(self):
        payment = create_captured_intent()
        for amount in (100, 200, 300):
            api.refunds.create({"payment_intent": payment.id, "amount": amount})
        pages = api.refunds.list({"payment_intent": payment.id, "limit": 2})
        self.assertEqual([refund.amount for refund in pages.auto_paging_iter()], [300, 200, 100])
        excessive_refund = {"payment_intent": payment.id, "amount": 4401}
        self.assertEqual(
            self.assert_raises_error(
                stripe.InvalidRequestError, api.refunds.create, excessive_refund
            ).param,
            "amount",
        )

    def test_a_saved_card_is_charged_off_session(self):
        customer = api.customers.create({}).id
        setup = api.setup_intents.create({"customer": customer, "payment_method": "pm_card_visa"})
        saved = api.setup_intents.confirm(setup.id, {"return_url": "http://127.0.0.1/back"})
        charge = create_intent(customer=customer, payment_method=saved.payment_method)
        self.assertEqual(
            api.payment_intents.confirm(charge.id, {"off_session": True}).status, "requires_capture"
        )

    def test_a_dispute_is_listed(self):
        disputes = api.disputes.list(
            {"payment_intent": create_captured_intent("createDispute").id}
        ).data
        self.assertEqual(
            [(type(dispute), dispute.amount) for dispute in disputes], [(stripe.Dispute, 5000)]
        )

    def test_a_wrong_key_is_an_authentication_error(self):
        self.assert_raises_error(
            stripe.AuthenticationError, create_intent, options={"api_key": "sk_test_wrong"}
        )

    def test_a_webhook_verifies(self):
        received = queue.Queue()

        class Receiver(BaseHTTPRequestHandler):
            def do_POST(self):
                received.put(
                    (
                        self.rfile.read(int(self.headers["Content-Length"])),
                        self.headers["Stripe-Signature"],
                    )
                )
                self.send_response_only(204)
                self.end_headers()

        host, port = os.environ["ROOMNIGHT_LISTEN"].split(":")
        threading.Thread(
            target=HTTPServer((host, int(port)), Receiver).serve_forever, daemon=True
        ).start()
        expected, actual = ("payment_intent.succeeded", create_captured_intent().id), None
        while actual != expected:
            body, signature = received.get(timeout=30)
            event = stripe.Webhook.construct_event(
                body, signature, os.environ["STRIPE_WEBHOOK_SECRET"]
            )
            actual = (event.type, event.data.object.id)
        with self.assertRaises(stripe.SignatureVerificationError):
            stripe.Webhook.construct_event(body, signature, "whsec_other")


unittest.main()
