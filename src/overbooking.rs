//! `roomnight overbooking`: simulates overbooking levels, and prints them as a table and a chart.

use anyhow::Result;
use clap::Args;
use roomnight_domain::{
    inventory::{OverbookingLevel, Simulation, SimulationParams},
    types::{Amount, Currency, Percent},
};

const CHART_WIDTH: i64 = 30;
const MAX_ROWS: usize = 40;

#[derive(Args)]
pub struct Overbooking {
    /// The number of interchangeable rooms
    #[arg(long)]
    rooms: u32,
    /// The percentage of guests who neither arrive nor cancel
    #[arg(long, value_name = "PERCENT")]
    no_shows: Percent,
    /// The percentage of bookings that are cancelled too late to sell the room again
    #[arg(long, value_name = "PERCENT", default_value = "0")]
    cancellations: Percent,
    /// What an occupied room earns in a night, in minor units such as cents
    #[arg(long)]
    rate: i64,
    /// What sending a guest to another hotel costs on top of the lost rate, in minor units
    #[arg(long)]
    walk_cost: i64,
    #[arg(long, default_value = "EUR")]
    currency: Currency,
    /// How many sold-out nights to simulate
    #[arg(long, default_value_t = 2000)]
    nights: u32,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Print the levels as JSON, with their totals over all the nights
    #[arg(long)]
    json: bool,
}

impl Overbooking {
    pub fn run(self) -> Result<()> {
        let Self { rooms, no_shows, cancellations, .. } = self;
        let (rate, walk_cost) = (Amount(self.rate), Amount(self.walk_cost));
        let params = SimulationParams { rooms, no_shows, cancellations, rate, walk_cost };
        let simulation = params.simulate(self.nights, self.seed)?;
        if self.json {
            println!("{}", serde_json::to_string_pretty(&simulation)?);
        } else {
            self.print_table(&simulation);
        }
        Ok(())
    }

    fn print_table(&self, Simulation { nights, best, break_even, levels }: &Simulation) {
        let per_night = |count: u64| count as f64 / f64::from(*nights);
        let largest = levels.iter().map(|level| level.gain.0.saturating_abs()).max().unwrap_or(0);
        let step = levels.len().div_ceil(MAX_ROWS);
        let is_marked = |level: &OverbookingLevel| {
            level.overbook == *best || Some(level.overbook) == *break_even
        };
        println!("On an average sold-out night, of {nights} simulated:\n");
        println!("overbook  empty rooms    walks  chance of a walk              gain");
        for (_, level) in
            levels.iter().enumerate().filter(|(row, level)| row % step == 0 || is_marked(level))
        {
            let gain = Amount(level.gain.0 / i64::from(*nights));
            let size =
                Amount(CHART_WIDTH).prorate(Amount(level.gain.0.saturating_abs()), Amount(largest));
            let bar =
                if gain < Amount::ZERO { "░" } else { "█" }.repeat(size.0.try_into().unwrap_or(0));
            let mark = match level.overbook {
                overbook if overbook == *best => " best",
                overbook if Some(overbook) == *break_even => " break-even",
                _ => "",
            };
            println!(
                "{:>8}{:>13.2}{:>9.2}{:>17.1}%{:>18}  {bar}{mark}",
                level.overbook,
                per_night(level.empty_rooms),
                per_night(level.walks),
                100.0 * per_night(level.nights_with_a_walk.into()),
                self.currency.format(gain),
            );
        }
        match break_even {
            Some(last) => {
                println!("\nOverbooking by {best} gains most. By more than {last}, it loses.")
            }
            None => println!(
                "\nOverbooking by {best} gains most, and no level up to twice the rooms loses."
            ),
        }
    }
}
