// Turns a picture upright and scales it to what a model takes, with ImageMagick as WebAssembly.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import {
  AlphaAction,
  ColorSpace,
  FilterType,
  type IMagickImage,
  ImageMagick,
  initializeImageMagick,
  MagickColors,
  MagickFormat,
  MagickImage,
  MagickReadSettings,
  Orientation,
} from '@imagemagick/magick-wasm'
import { sizeInWords } from '../../../../core/files/limits.ts'
import type { AnswerOf } from '../answer.ts'
import { isForModels, type PictureFormat } from '../formats.ts'
import { MAX_EDGE, MAX_PICTURE_BYTES, MAX_PIXELS } from '../limits.ts'
import { damaged, Refusal } from './refusal.ts'

type Picture = AnswerOf<'picture'>

const PHOTOS = ['jpeg', 'heic', 'avif', 'jxl']
const JPEG_QUALITIES = [85, 60, 30]
/** A drawing or a page of text stays under this as PNG. A larger one is likely a photo or a scan. */
const MAX_PNG_BYTES = 1024 * 1024

const start = (): Promise<void> => initializeImageMagick(readFileSync(join(__dirname, 'magick.wasm')))

export async function readPicture(bytes: Buffer, format: PictureFormat): Promise<Picture> {
  await start()
  const what = `an image (image/${format})`
  // Named, so that ImageMagick does not choose among its hundreds of formats.
  const settings = new MagickReadSettings({
    format: format.toUpperCase() as MagickFormat,
    frameIndex: 0,
    frameCount: 1,
  })
  try {
    const header = MagickImage.create()
    header.ping(bytes, settings)
    const { width, height, orientation } = header
    if (width * height > MAX_PIXELS)
      throw new Refusal(
        'too_large',
        `is ${what} of ${width} × ${height} pixels, and the limit is ${MAX_PIXELS / 1e6} megapixels.`,
      )
    const about = `${what} of ${sizeInWords(bytes.length)}`
    const scale = Math.min(1, MAX_EDGE / Math.max(width, height))
    const isUpright = orientation <= Orientation.TopLeft
    if (isForModels(format) && scale === 1 && isUpright && bytes.length <= MAX_PICTURE_BYTES)
      return { kind: 'picture', about, format, base64: bytes.toString('base64') }

    const scaled = (edge: number): number => Math.max(1, Math.round(edge * scale))
    // Lets the decoder skip the detail that scaling would lose.
    settings.setDefine('jpeg:size', `${scaled(width)}x${scaled(height)}`)
    return ImageMagick.read(bytes, settings, (image) => {
      image.filterType = FilterType.Triangle
      if (scale < 1) image.resize(MAX_EDGE, MAX_EDGE)
      image.autoOrient()
      const upright = orientation >= Orientation.LeftTop ? `${height} × ${width}` : `${width} × ${height}`
      const change = scale < 1 ? `, scaled from ${upright} to ${image.width} × ${image.height} pixels` : ''
      return encode(image, about + change, PHOTOS.includes(format))
    })
  } catch (error) {
    throw damaged(what, error)
  }
}

export async function pictureOfPixels(
  bgra: Uint8Array,
  width: number,
  height: number,
  about: string,
): Promise<Picture> {
  await start()
  const settings = new MagickReadSettings({ format: MagickFormat.Bgra, width, height, depth: 8 })
  return ImageMagick.read(bgra, settings, (image) => encode(image, about, false))
}

function encode(image: IMagickImage, about: string, isPhoto: boolean): Picture {
  const write = (format: MagickFormat, quality: number): Buffer => {
    image.quality = quality
    return image.write(format, (data) => Buffer.from(data))
  }
  image.colorSpace = ColorSpace.sRGB
  image.depth = 8
  image.strip()
  // For PNG this number means a quick level of compression, and no filter.
  const png = isPhoto ? null : write(MagickFormat.Png, 30)
  if (png && png.length <= MAX_PNG_BYTES)
    return { kind: 'picture', about, format: 'png', base64: png.toString('base64') }
  image.backgroundColor = MagickColors.White
  image.alpha(AlphaAction.Remove)
  for (const quality of JPEG_QUALITIES) {
    const jpeg = write(MagickFormat.Jpeg, quality)
    if (jpeg.length <= MAX_PICTURE_BYTES)
      return { kind: 'picture', about, format: 'jpeg', base64: jpeg.toString('base64') }
  }
  throw new Refusal('too_large', `cannot be made smaller than ${sizeInWords(MAX_PICTURE_BYTES)}.`)
}
