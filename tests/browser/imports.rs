//! Importing another system's export in the console.

use roomnight_testkit::date_from_today;

use crate::session::*;

#[tokio::test]
async fn an_export_is_mapped_checked_imported_and_compared() {
    let session = BrowserSession::start(&["--no-demo"]).await;
    let (hotel, directory) =
        (session.build_hotel().rooms(4).create().await, tempfile::tempdir().unwrap());
    let path = directory.path().join("export.csv");
    let [first, second, third] = [5, 7, 8].map(date_from_today);
    let file = format!(
        "external_ref,Guest name(s),Check-in,Check-out,Status,Rooms,Adults,Price,room_type\n\
         A-1,One Guest,{first},{third},confirmed,1,2,300 EUR,std\n\
         A-2,Two Guest,{first},{second},confirmed,2,4,400 EUR,std\n\
         A-3,Three Guest,{first},{second},cancelled,1,1,150 EUR,std\n"
    );
    let submit = async |file: &str, button: &str, expected: &str| {
        std::fs::write(&path, file).unwrap();
        let input = session.find_element("//input[@type='file']").await;
        input.send_keys(path.to_str().unwrap()).await.unwrap();
        session.find_element(&format!("//button[.='{button}']")).await.click().await.unwrap();
        session.wait_for_text(expected).await;
        session.wait_for_text("Columns of bookings").await
    };
    session.sign_in(&format!("/console{}", hotel.path("/imports"))).await;
    session.find_element("//option[@value='bookings']").await.click().await.unwrap();

    submit(&file, "Check only", "set the option `columns` to \"Price=total\"").await;
    session.fill_field("Columns", "Price").await;
    submit(&file, "Check only", "must be like").await;
    session.fill_field("Columns", "Price=total, Adults=total_adults").await;
    let page = submit(&file, "Check only", "nothing has changed yet").await;
    assert!(page.contains("Confirmed 2 7 6 700.00 0.00 0.00 0.00 700.00"), "{page}");
    assert!(page.contains("Cancelled 1 2 1 150.00"), "{page}");
    submit(&file, "Import", "The file was imported").await;

    let changed = file.replacen(&third, &second, 1).replace("A-3", "A-4");
    let page = submit(&changed, "Check only", "differ from their bookings: 1").await;
    assert!(page.contains(&format!("2 A-1 check_out {second} {third}")), "{page}");
    session.click("A-1").await;
    session.wait_for_text("Imported as").await;
    assert_eq!(session.find_element("//h1").await.text().await.unwrap(), "One Guest");
    session.audit().await;
}
