import io
import zipfile

from playwright.sync_api import expect

from tests.exports.kinds_of_model import frame

NAME = "<img src=x onerror=alert(1)> </script>"


def test_the_downloaded_report_draws_its_charts_without_a_request(tab, tmp_path):
    tab.upload(frame()[["y", "x", "h"]].rename(columns={"x": NAME}), "y").visit("Report")
    (file := tmp_path / "report.html").write_bytes(tab.download("HTML"))
    tab.choose("Hand over", "Scripts")
    assert zipfile.ZipFile(io.BytesIO(tab.download("R script"))).namelist()[1] == "reproduce.R"

    page, requests, complaints = tab.page.context.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.goto(file.as_uri(), timeout=120_000)
    expect(page.locator("[data-chart] .svg-container")).to_have_count(10)
    expect(page.locator("[data-chart]").first).to_contain_text(NAME[:12])
    expect(page.locator("body")).to_contain_text(f"Each extra unit of {NAME} goes with")
    assert (requests, complaints, page.locator("img").count()) == ([file.as_uri()], [], 0)


def test_a_download_that_is_refused_while_it_is_built_says_why(tab):
    rows = frame()[["y", "x"]].assign(remark=["long " * 8000, *map("remark {}".format, range(119))])
    tab.upload(rows, "y").visit("Preprocess").click("Download")
    tab.page.get_by_role("button", name="Excel").first.click()
    expect(tab.main).to_contain_text("is too long for Excel", timeout=30_000)
    expect(tab.page.locator("h1")).to_have_text("Preprocess")
