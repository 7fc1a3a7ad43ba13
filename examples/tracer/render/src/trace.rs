//! One pixel, with a loop where the library recurses: a GPU pays for each call with a stack frame.

use super::{Camera, Hittable, Ray, Rng, Scene, V3, v3};

/// The library follows a ray through this many hits.
const BOUNCES: usize = 9;

/// What [`Scene::pixel`] gives, but for the order of its products.
pub(crate) fn pixel(scene: &Scene, camera: &Camera, index: usize) -> V3 {
    let mut rng = Rng((index as u64) << 24);
    let (x, y) = ((index as u32 % camera.width) as f32, (index as u32 / camera.width) as f32);
    let mut sum = V3::default();
    for _ in 0..camera.samples {
        let (u, v) = if camera.jitter { (rng.next(), rng.next()) } else { (0.5, 0.5) };
        let dir = v3((x + u) / camera.width as f32 - 0.5, 0.5 - (y + v) / camera.height as f32, -1.0).unit();
        let (mut ray, mut tint) = (Ray { origin: V3::default(), dir }, v3(1.0, 1.0, 1.0));
        for _ in 0..BOUNCES {
            let Some(hit) = scene.hit(&ray, f32::MAX) else {
                sum = sum + tint * (v3(0.5, 0.7, 1.0) * (0.5 + 0.5 * ray.dir.y));
                break;
            };
            match scene.materials[hit.material as usize].scatter(ray.dir, &hit, &mut rng) {
                Err(light) => {
                    sum = sum + tint * light;
                    break;
                }
                Ok((dir, colour)) => {
                    tint = tint * colour;
                    ray = Ray { origin: ray.origin + ray.dir * hit.t, dir };
                }
            }
        }
    }
    sum * (1.0 / camera.samples as f32)
}
