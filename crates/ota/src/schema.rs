//! Every element and attribute that a message may have, based on OpenTravel's 2021A schemas.
//!
//! Anything unlisted is rejected, because it could narrow the update: a reader that skipped it
//! would apply the update to nights, guests or rooms that the sender did not mean.

use roomnight_domain::types::DomainError;

use crate::xml::Element;

pub(crate) struct ElementRule {
    pub name: &'static str,
    /// The attributes that a reader interprets.
    read: &'static [&'static str],
    /// The attributes that cannot change what is updated.
    harmless: &'static [&'static str],
    /// Attributes with their allowed values, and the advice for any other value.
    restricted: &'static [(&'static str, &'static [&'static str], &'static str)],
    /// Attributes and child elements that are rejected, with advice on what to send instead.
    rejected: &'static [(&'static [&'static str], &'static str)],
    children: &'static [&'static Self],
    /// Child elements that only describe or identify something. Their content is not checked.
    opaque: &'static [&'static str],
}

const EMPTY: ElementRule = ElementRule {
    name: "",
    read: &[],
    harmless: &[],
    restricted: &[],
    rejected: &[],
    children: &[],
    opaque: &[],
};

const TRUE: &[&str] = &["true", "1"];
const FALSE: &[&str] = &["false", "0"];
const ADULT: &[&str] = &["10"];
const AGES: &[&str] = &["MinAge", "MaxAge", "AgeTimeUnit", "AgeBucket"];
const PER_ROOM: &str = "a price is for the room, not for each person or a child";
const UNKNOWN: &str = "Roomnight cannot apply it, and it could narrow the update; leave it out";

const ROOT: ElementRule = ElementRule {
    read: &["EchoToken", "Version", "TransactionStatusCode"],
    harmless: &[
        "TimeStamp",
        "TargetName",
        "TransactionIdentifier",
        "SequenceNmbr",
        "RetransmissionIndicator",
        "CorrelationID",
        "PrimaryLangID",
        "AltLangID",
        "MessageContentCode",
    ],
    restricted: &[TARGET, ("NotifType", &["Delta"], "send the new value of each night")],
    opaque: &["POS"],
    ..EMPTY
};

const TARGET: (&str, &[&str], &str) =
    ("Target", &["Production"], "the message is only a test, and this hotel's rooms are on sale");

pub(crate) const COUNTS_MESSAGE: ElementRule = ElementRule {
    name: "OTA_HotelInvCountNotifRQ",
    children: &[
        &MESSAGE_ID,
        &EXTENSIONS,
        &ElementRule { name: "Inventories", children: &[&INVENTORY], ..HOTEL_LIST },
    ],
    ..ROOT
};

pub(crate) const AVAILABILITY_MESSAGE: ElementRule = ElementRule {
    name: "OTA_HotelAvailNotifRQ",
    children: &[
        &MESSAGE_ID,
        &EXTENSIONS,
        &ElementRule { name: "AvailStatusMessages", children: &[&AVAIL_STATUS], ..HOTEL_LIST },
    ],
    ..ROOT
};

pub(crate) const RATES_MESSAGE: ElementRule = ElementRule {
    name: "OTA_HotelRateAmountNotifRQ",
    // A night has one price on a plan, so replacing its prices is the same as updating them.
    restricted: &[
        TARGET,
        ("NotifType", &["Delta", "Overlay"], "a price cannot be removed; close the nights instead"),
        ("NotifScopeType", &["ProductRate"], "a price is for one room type on one plan"),
    ],
    children: &[
        &MESSAGE_ID,
        &EXTENSIONS,
        &ElementRule { name: "RateAmountMessages", children: &[&RATE_AMOUNT], ..HOTEL_LIST },
    ],
    ..ROOT
};

const ITEM_ID: ElementRule = ElementRule {
    name: "UniqueID",
    harmless: &["Type", "ID", "ID_Context", "URL"],
    children: &[&EXTENSIONS],
    opaque: &["CompanyName"],
    ..EMPTY
};

const MESSAGE_ID: ElementRule = ElementRule {
    restricted: &[("Instance", &["CompleteSet"], "leave it out of a message with only changes")],
    ..ITEM_ID
};

/// A vendor's extension can mean anything, so only an empty one is accepted.
const EXTENSIONS: ElementRule = ElementRule { name: "TPA_Extensions", ..EMPTY };

const HOTEL_LIST: ElementRule = ElementRule {
    read: &["HotelCode"],
    harmless: &[
        "HotelName",
        "HotelCodeContext",
        "HotelCityCode",
        "ChainCode",
        "ChainName",
        "BrandCode",
        "BrandName",
        "AreaID",
        "TTIcode",
    ],
    ..EMPTY
};

#[rustfmt::skip]
const CONTROL: ElementRule = ElementRule {
    name: crate::control::CONTROL,
    read: &[
        "Start", "End", "Mon", "Tue", "Weds", "Thur", "Fri", "Sat", "Sun", "InvTypeCode", "AllInvCode",
        "RatePlanCode", "RatePlanCodeType", "RatePlanCategory", "AllRateCode",
    ],
    // `Override` says whether the update may replace a manual setting. In Roomnight, the last
    // update always applies.
    harmless: &["Override"],
    restricted: &[
        ("IsRoom", TRUE, "Roomnight sells only rooms"),
        ("InvType", &["Room", "ROOM", "room"], "name the room type in InvTypeCode"),
        ("InvCodeApplication", &["InvCode", "DoesNotApply"], "name one room type in InvTypeCode"),
        ("InvBlockCodeApply", &["DoesNotApply"], "allotments are set up in Roomnight"),
        ("RatePlanQualifier", FALSE, "set who may book a plan on the rate plan"),
    ],
    rejected: &[
        (&["InvCode", "WingIdentifier"], "Roomnight counts by room type, not by single room or wing"),
        (&["InvBlockCode", "SubBlockCode"], "allotments are set up in Roomnight"),
        (&["RatePlanID", "RatePlanType", "RateTier"], "name the plan in RatePlanCode alone"),
        (&["PromotionCode", "PromotionVendorCode", "QuoteID"], "promo codes are set up in Roomnight"),
        (&["Duration"], "give the last night in End"),
        (&["DestinationSystemCodes"], "an update is for all channels; give a channel its own plan"),
    ],
    ..EMPTY
};

const INVENTORY: ElementRule = ElementRule {
    name: "Inventory",
    rejected: &[(&["OffSell"], "send a count of 0, or close the nights")],
    children: &[
        &CONTROL,
        &ITEM_ID,
        &ElementRule { name: "InvCounts", children: &[&INV_COUNT], ..EMPTY },
    ],
    ..EMPTY
};

const INV_COUNT: ElementRule = ElementRule {
    name: "InvCount",
    read: &["CountType", "Count", "ActionType"],
    rejected: &[
        (&["AdjustReason"], "send the count itself"),
        (&["InvBlockCutoff"], "allotments are set up in Roomnight"),
    ],
    ..EMPTY
};

const AVAIL_STATUS: ElementRule = ElementRule {
    name: "AvailStatusMessage",
    read: &["BookingLimit", "BookingLimitMessageType"],
    harmless: &["LocatorID", "Override"],
    restricted: &[
        ("RoomGender", &["MaleAndFemale", "Unknown"], "use a room type for each gender"),
        ("SharedRoomInd", FALSE, "Roomnight counts whole rooms, not beds"),
    ],
    rejected: &[
        (&["BookingThreshold"], "leave the rooms that cannot be booked out of BookingLimit"),
        (&["BestAvailableRates", "HurdleRate", "Delta"], "send an OTA_HotelRateAmountNotifRQ"),
    ],
    children: &[&CONTROL, &ITEM_ID, &LENGTHS_OF_STAY, &RESTRICTION_STATUS],
    ..EMPTY
};

const LENGTHS_OF_STAY: ElementRule = ElementRule {
    name: "LengthsOfStay",
    read: &["ArrivalDateBased"],
    rejected: &[(&["FixedPatternLength"], "send a minimum and a maximum")],
    children: &[&ElementRule {
        name: "LengthOfStay",
        read: &["MinMaxMessageType", "Time"],
        restricted: &[("TimeUnit", &["Day"], "a stay is counted in nights")],
        rejected: &[(&["OpenStatusIndicator", "LOS_Pattern"], "send a minimum and a maximum")],
        ..EMPTY
    }],
    ..EMPTY
};

const RESTRICTION_STATUS: ElementRule = ElementRule {
    name: "RestrictionStatus",
    read: &[
        "Restriction",
        "Status",
        "SellThroughOpenIndicator",
        "MinAdvancedBookingOffset",
        "MaxAdvancedBookingOffset",
    ],
    ..EMPTY
};

const RATE_AMOUNT: ElementRule = ElementRule {
    name: "RateAmountMessage",
    harmless: &["LocatorID"],
    children: &[&CONTROL, &ElementRule { name: "Rates", children: &[&RATE], ..EMPTY }],
    ..EMPTY
};

#[rustfmt::skip]
const RATE: ElementRule = ElementRule {
    name: "Rate",
    read: &[
        "Start", "End", "Mon", "Tue", "Weds", "Thur", "Fri", "Sat", "Sun", "CurrencyCode",
        "DecimalPlaces", "MinGuestApplicable", "MaxGuestApplicable",
    ],
    restricted: &[
        ("RateTimeUnit", &["Day"], "a price must be for one night"),
        ("UnitMultiplier", &["1"], "a price must be for one night"),
        ("AgeQualifyingCode", ADULT, PER_ROOM),
        ("RateChangeIndicator", TRUE, "send only the prices that apply"),
    ],
    rejected: &[
        (&["MinLOS", "MaxLOS", "RateTier", "StayOverDate", "NumberOfUnits"], "a night has one price on a plan"),
        (AGES, PER_ROOM),
        (&["Duration"], "give the last night in End"),
        (&["AdditionalGuestAmounts"], "prices by occupancy are set on the rate plan"),
        (&["GuaranteePolicies", "CancelPolicies", "PaymentPolicies"], "terms are set on the rate plan"),
        (&["Fees", "AdditionalCharges", "MealsIncluded"], "taxes and extras are set up in Roomnight"),
    ],
    children: &[&ITEM_ID, &ElementRule { name: "BaseByGuestAmts", children: &[&BASE_AMOUNT], ..EMPTY }],
    opaque: &["RateDescription"],
    ..EMPTY
};

const BASE_AMOUNT: ElementRule = ElementRule {
    name: "BaseByGuestAmt",
    read: &["AmountAfterTax", "AmountBeforeTax", "CurrencyCode", "DecimalPlaces", "NumberOfGuests"],
    harmless: &["AmountIncludingMarkup", "RateOverrideIndicator", "ServiceOverrideIndicator"],
    restricted: &[
        // OpenTravel's charge types: daily, per room per night, and per room.
        ("Type", &["1", "19", "25"], PER_ROOM),
        ("AgeQualifyingCode", ADULT, PER_ROOM),
        ("AdditionalFeesExcludedIndicator", FALSE, "send the price with its fees"),
    ],
    rejected: &[(AGES, PER_ROOM), (&["Code"], "a night has one price on a plan")],
    children: &[&EXTENSIONS],
    // `Taxes` itemises the difference between the two amounts.
    opaque: &["Taxes", "NumberOfGuestsDescription"],
};

impl ElementRule {
    /// Fails on the first attribute, text or descendant of `element` that the rule does not list.
    pub fn check_element(&self, element: &Element) -> Result<(), DomainError> {
        if element.has_text {
            return Err(
                element.create_error("has text, which is not read; give values in attributes")
            );
        }
        for (name, value) in element.iter_attributes() {
            if self.read.contains(&name) || self.harmless.contains(&name) || is_xml_syntax(name) {
                continue;
            }
            let message = match self.restricted.iter().find(|(other, ..)| *other == name) {
                Some((_, values, _)) if values.contains(&value) => continue,
                Some((_, values, advice)) => {
                    format!("{name} must be {}: {advice}", values.join(" or "))
                }
                None => format!("{name} is not taken: {}", self.get_advice(name)),
            };
            return Err(element.create_error(message));
        }
        for child in element.children.iter().filter(|it| !self.opaque.contains(&it.name.as_str())) {
            let Some(rule) = self.children.iter().find(|rule| rule.name == child.name) else {
                let advice = self.get_advice(&child.name);
                return Err(
                    child.create_error(format!("is not taken within {}: {advice}", self.name))
                );
            };
            rule.check_element(child)?;
        }
        Ok(())
    }

    fn get_advice(&self, name: &str) -> &'static str {
        let refused = self.rejected.iter().find(|(names, _)| names.contains(&name));
        refused.map_or(UNKNOWN, |(_, advice)| advice)
    }
}

/// Whether `name` is a namespace declaration or a schema hint, which any element may have.
fn is_xml_syntax(name: &str) -> bool {
    match name.split_once(':') {
        Some(("xmlns" | "xml", _)) => true,
        Some((_, local_name)) => {
            ["schemaLocation", "noNamespaceSchemaLocation"].contains(&local_name)
        }
        None => name == "xmlns",
    }
}
