"""Simulated files of the courses' form, with other names, other sizes and other results."""

import numpy as np
import pandas as pd


def write_other_data(directory):
    directory.mkdir(parents=True, exist_ok=True)
    random = np.random.RandomState(1)

    def generate_table(rows, *names):
        return pd.DataFrame(random.rand(rows, len(names)).round(3) * 10, columns=names)

    def write_csv(table, name):
        table.to_csv(directory / name, index=False)

    occupancy = generate_table(300, "heat_1", "$noise", "lux", "gas")
    occupancy["in use"] = (occupancy["$noise"] + random.randn(300) > 6).astype(int)
    write_csv(occupancy, "occupancy_A.csv")
    write_csv(occupancy.drop(columns="lux"), "occupancy_B.csv")
    flowers = generate_table(70, "p", "q").assign(colour=random.choice(["red", "blue", "pink"], 70))
    write_csv(flowers.assign(kind=np.where(flowers.p + flowers.q > 9, "big", "small")), "data.csv")
    fish = generate_table(9, "days", "food", "salt")
    write_csv(fish.assign(mass=3 * fish.food + random.randn(9)).reset_index(), "x06Simple.csv")
    ads = generate_table(60, "tv", "radio") * 90
    write_csv(ads.assign(units=(ads.radio + ads.tv) / 9 + random.randn(60)), "marketing.csv")
    mix = generate_table(90, "lime", "sand", "grit") - 2
    write_csv(mix.assign(MPa=2 * mix.sand + random.randn(90)), "concrete.csv")
    cars = pd.DataFrame(
        {n: random.choice(["a", "b"], 40) for n in ("seats", "fuel", "doors", "sells")}
    )
    write_csv(cars[:30], "dataset for part 1 - Training Data.csv")
    write_csv(cars[30:], "dataset for part 1 - Test Data.csv")
    (directory / "words.txt").write_text("\n".join(f"word{k}" for k in range(25)))
    for part, count in (("train", 80), ("test", 40)):
        present = random.rand(count, 25) < 0.3
        np.savetxt(directory / f"{part}data.txt", np.argwhere(present) + 1, "%d")
        np.savetxt(directory / f"{part}label.txt", 1 + (present[:, 3] | present[:, 7]), "%d")
    return directory
