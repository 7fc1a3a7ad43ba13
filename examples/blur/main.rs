//! Blurs a PNG or JPEG of any size: `cargo run --release --example blur -- photo.jpg blurred.png`

mod gaussian;

use gaussian::Pixel;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult, RgbaImage};
use std::path::{Path, PathBuf};
use std::{error::Error, process::ExitCode};
use warploom::Device;

fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1).map(PathBuf::from);
    match run(arguments.next(), arguments.next()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(input: Option<PathBuf>, output: Option<PathBuf>) -> Result<(), Box<dyn Error>> {
    let image = match &input {
        Some(path) => read(path).map_err(|error| format!("cannot read the image {}: {error}", path.display()))?,
        None => {
            println!("usage: blur IMAGE [OUTPUT]; with no image, it blurs a chequerboard");
            RgbaImage::from_fn(101, 67, |x, y| [(x / 8 + y / 8) as u8 % 2 * 255, 64, 128, 255].into())
        }
    };
    let gpu = Device::open()?;
    let pixels: Vec<Pixel> = image.pixels().map(|pixel| Pixel(pixel.0)).collect();
    let blurred = gaussian::apply(&gpu, [image.width() as usize, image.height() as usize], &gpu.upload(&pixels)?)?;

    let output = output.unwrap_or_else(|| input.unwrap_or("chequerboard".into()).with_extension("blurred.png"));
    write(blurred, &output).map_err(|error| format!("cannot write {}: {error}", output.display()))?;
    println!(
        "blurred {}×{} pixels on {} into {}",
        image.width(),
        image.height(),
        gpu.properties().name,
        output.display()
    );
    Ok(())
}

/// By what the file holds, whatever its name, and upright as a camera meant it.
fn read(path: &Path) -> ImageResult<RgbaImage> {
    let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image.into_rgba8())
}

fn write(image: RgbaImage, path: &Path) -> ImageResult<()> {
    match ImageFormat::from_path(path)? {
        // JPEG has no alpha channel.
        ImageFormat::Jpeg => DynamicImage::from(image).into_rgb8().save(path),
        _ => image.save(path),
    }
}
